import { expect, test } from 'vitest';
import { plainConsole } from '../support/plain-console.ts';
import { startAdkAgent, startAdkParent } from './agents/adk.ts';

async function watching(agent, ...texts: string[]) {
  const belay = plainConsole();
  const source = await belay.add(agent.url);
  const ids: string[] = [];
  for (const text of texts)
    ids.push((await belay.engine.watchTask(source.id, (await agent.ask(text)).id)).taskId);
  return { belay, ids };
}

test('shows the real call, runs it on approval only, and cancels', async () => {
  const agent = await startAdkAgent();
  const { belay, ids } = await watching(agent, 'Refund 40', 'Refund 50', 'Refund 60');
  const [yes, no, stopped] = ids;
  expect(belay.request(yes)).toMatchObject({
    dialect: 'adk',
    proposal: { action: 'refund', args: { amount: 40 } },
  });

  expect(await belay.decide('approve', belay.request(yes))).toMatchObject({
    state: 'delivered',
    detail: null,
  });
  expect(await belay.decide('reject', belay.request(no), 'Too much')).toMatchObject({ state: 'delivered' });
  await expect.poll(async () => (await agent.read(no)).status.state).toBe('completed');
  await expect.poll(() => agent.refunds).toEqual([40]);

  await belay.stop(stopped);
  expect((await agent.read(stopped)).status.state).toBe('canceled');
  expect(belay.verdict(stopped)).toBe('stopping');
  expect(agent.refunds).toEqual([40]);
});

test('says so when the stock set-up does not take a remote approval', async () => {
  const agent = await startAdkAgent({ takesRemoteApprovals: false });
  const { belay, ids } = await watching(agent, 'Refund 40');
  const row = await belay.decide('approve', belay.request(ids[0]));
  expect(row).toMatchObject({ state: 'delivered', detail: expect.stringContaining('asks the same again') });
  expect(agent.refunds).toEqual([]);
});

test('links a child on another server, and lists their shared question once, on the parent', async () => {
  const child = await startAdkAgent();
  const parent = await startAdkParent(child.url);
  const { belay, ids } = await watching(parent, 'Refund 40');
  const [childId] = parent.childTaskIds;
  await belay.engine.watchTask((await belay.add(child.url)).id, childId);

  expect(belay.node(childId)).toMatchObject({
    parentId: belay.node(ids[0]).id,
    reportedLink: expect.stringContaining('adk_session_id'),
  });
  expect(belay.waiting()).toMatchObject([{ taskId: ids[0], proposal: { args: { amount: 40 } } }]);
  await belay.decide('approve', belay.waiting()[0]);
  await expect.poll(() => child.refunds).toEqual([40]);
});
