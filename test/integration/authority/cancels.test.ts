import { afterEach, beforeEach, expect, test } from 'vitest';
import { startTestAuthority } from '../../support/authority.ts';
import { startPlainAgent } from '../../support/plain-agent.ts';

let authority;
beforeEach(async () => void (authority = await startTestAuthority()));
afterEach(() => authority.close());

const facts = async (id) => (await authority.status(id)).nodes[0];

test('an agent that is not connected gets CancelTask until it answers, which confirms nothing', async () => {
  let down = true;
  const agent = await startPlainAgent({
    middleware: (_request, response, next) => (down ? response.sendStatus(503) : next()),
  });
  try {
    down = false;
    const { id: taskId } = await agent.work();
    down = true;
    await authority.agent('remote', { url: agent.url });
    const run = await authority.begin({ agent: 'remote', taskId });
    await authority.stop(run.id);
    await expect
      .poll(() => facts(run.id))
      .toMatchObject({ cancellation: 'unreachable', cancelAttempt: { tries: 1 } });
    await authority.restart(async () => void (down = false));
    await expect
      .poll(() => facts(run.id))
      .toMatchObject({ cancellation: 'acknowledged', cessation: 'unconfirmed' });
    expect(agent.cancels).toEqual([taskId]);
  } finally {
    await agent.close();
  }
});

test('a stop order waits for a guard that dials in late, and ends with its acknowledgement', async () => {
  const run = await authority.begin({ taskId: 'task' });
  const key = await authority.agent('worker');
  const orders = async () => {
    for await (const { stop } of authority.client.follow('control', { bearer: key })) return stop;
    throw new Error('The stream ended.');
  };
  await authority.stop(run.id, 'Bulk export');
  await expect.poll(() => facts(run.id)).toMatchObject({ cancellation: 'unreachable' });
  expect(await orders()).toMatchObject([{ id: run.id, taskId: 'task', reason: 'Bulk export' }]);
  await authority.call('report', key, { cancelled: [{ id: run.id, outcome: 'acknowledged' }] });
  expect(await orders()).toEqual([]);
  expect(await facts(run.id)).toMatchObject({ cancellation: 'acknowledged', cessation: 'unconfirmed' });
});
