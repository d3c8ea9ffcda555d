import express from 'express';
import { expect, test } from 'vitest';
import { cancelAtUrl } from '../../../main/a2a/cancel.ts';
import { lastingPort } from '../../support/http-server.ts';
import { plainAgent, plainConsole } from '../../support/plain-console.ts';

const settings = { parentKey: 'parentTask' };
const below = (parentTask: string) => ({ metadata: { parentTask } });

test('cancels the reviewed descendants across servers, and is contained only once all are attested', async () => {
  const [one, two] = [await plainAgent({ name: 'one' }), await plainAgent({ name: 'two' })];
  const root = await one.work();
  const [reviewed, unreviewed] = [
    await two.work('Copy', below(root.id)),
    await two.work('Index', below(root.id)),
  ];
  const belay = plainConsole();
  await belay.add(two.url, { settings });
  await belay.add(one.url);
  expect(belay.node(reviewed.id).reportedLink).toContain('parentTask');
  expect(await belay.attest(root.id, true)).toMatchObject({ state: 'refused' });

  await belay.stop(root.id, [reviewed.id]);
  expect([one.cancels, two.cancels]).toEqual([[root.id], [reviewed.id]]);
  await belay.attest(root.id, true);
  await belay.attest(reviewed.id, true);
  expect(belay.verdict(root.id)).toBe('stopping');
  await belay.attest(unreviewed.id, false);
  expect(belay.verdict(root.id)).toBe('stopping');
  await belay.attest(unreviewed.id, true);
  expect(belay.verdict(root.id)).toBe('contained');

  await belay.restartWithoutCache();
  await belay.sync();
  expect(belay.verdict(root.id)).toBe('contained');
  expect(belay.node(reviewed.id).cancellation).toBe('acknowledged');

  const timestamp = new Date().toISOString();
  const notices = [];
  belay.engine.notices.on('notice', ({ title }) => notices.push(title)).review();
  await two.put({ id: unreviewed.id, status: { state: 'TASK_STATE_WORKING', timestamp } });
  await belay.sync();
  expect(belay.verdict(root.id)).toBe('stopping');
  expect(belay.node(unreviewed.id).contradiction.reason).toBe('Checked the host');
  await expect.poll(() => notices).toEqual([expect.stringContaining('attested as ended')]);
});

test('a cancel that hangs delays no other, and is tried again', async () => {
  const hang = Promise.withResolvers();
  const agent = await plainAgent({ onCancel: (taskId) => taskId === root.id && hang.promise });
  const root = await agent.work();
  const child = await agent.work('Copy', below(root.id));
  const belay = plainConsole();
  await belay.add(agent.url, { settings });
  const stopping = belay.stop(root.id, [child.id]);
  await expect.poll(() => belay.node(child.id).cancellation).toBe('acknowledged');
  await expect.poll(() => belay.node(root.id).cancellation).toBe('unreachable');
  hang.resolve(null);
  await stopping;
  await expect.poll(() => belay.node(root.id).cancellation).toBe('acknowledged');
  expect(agent.cancels.filter((id) => id === child.id)).toHaveLength(1);
});

test('a refused cancel stays visible, and ends the task’s question', async () => {
  const agent = await plainAgent({ onCancel: () => Promise.reject(new Error('Not supported yet')) });
  const task = await agent.ask('Pay?');
  const belay = plainConsole();
  await belay.add(agent.url);
  expect(await belay.stop(task.id)).toMatchObject({ state: 'refused' });
  expect(belay.node(task.id)).toMatchObject({
    cancellation: 'refused',
    cancelAttempt: { detail: expect.stringContaining('Not supported yet') },
  });
  expect(belay.verdict(task.id)).toBe('stopping');
  expect(belay.waiting()).toEqual([]);
});

test('a stop that never left this device marks nothing', async () => {
  const agent = await plainAgent({ port: await lastingPort() });
  const task = await agent.work();
  const belay = plainConsole();
  await belay.add(agent.url);
  await agent.close();
  await belay.sync();
  expect(await belay.stop(task.id)).toMatchObject({ state: 'queued' });
  expect(belay.node(task.id)).toMatchObject({ cancellation: 'not-requested', cessation: 'running' });
});

test('cycles, missing parents and references make no tree', async () => {
  const agent = await plainAgent();
  const status = { state: 'TASK_STATE_WORKING' };
  await agent.put({ id: 'a', status, ...below('b') });
  await agent.put({ id: 'b', status, ...below('a') });
  await agent.put({ id: 'orphan', status, ...below('gone') });
  const later = await agent.work('Follow up', { referenceTaskIds: ['a'] });
  const belay = plainConsole();
  await belay.add(agent.url, { settings });
  expect(['a', 'b'].filter((id) => belay.node(id).parentId === null)).toHaveLength(1);
  expect(belay.node('orphan').parentId).toBeNull();
  expect(belay.node(later.id)).toMatchObject({ parentId: null, refersTo: ['a'] });
});

test('cancelling by URL gives an outcome whatever happens', async () => {
  const agent = await plainAgent({ onCancel: (taskId) => taskId === stuck.id && new Promise(() => {}) });
  const [task, stuck] = [await agent.work(), await agent.work()];
  const outcome = async (url, id, timeoutMs = 20_000) => (await cancelAtUrl(url, id, { timeoutMs })).outcome;
  expect(await outcome(agent.url, task.id)).toBe('acknowledged');
  expect(await outcome(agent.url, 'unknown')).toBe('refused');
  expect(await outcome(agent.url, stuck.id, 300)).toBe('unreachable');
  expect(await outcome('not a url', task.id)).toBe('unreachable');
});

test('a stop that has cancelled some of its tasks cannot be withdrawn', async () => {
  let cancels = 0;
  const agent = await plainAgent({
    middleware: express
      .Router()
      .use(express.json(), (request, response, next) =>
        request.body?.method === 'CancelTask' && cancels++ > 0 ? response.sendStatus(502) : next(),
      ),
  });
  const root = await agent.work();
  const child = await agent.work('Copy', below(root.id));
  const belay = plainConsole();
  await belay.add(agent.url, { settings });
  const { id } = await belay.stop(root.id, [child.id]);
  await expect.poll(() => belay.engine.outbox.known(id).state, { interval: 1 }).toBe('queued');
  expect(agent.cancels).toHaveLength(1);
  expect(() => belay.engine.withdraw(id)).toThrow(/may have arrived|is sending/);
});
