import { expect, test, vi } from 'vitest';
import { commandLine } from '../../support/command-line.ts';
import { relayedAuthority } from '../../support/engine.ts';
import { plainAgent } from '../../support/plain-console.ts';

// Each test runs up to twenty commands, one after another.
vi.setConfig({ testTimeout: 180_000 });

test('an operation is read, decided offline, stopped and reconciled with no console running', async () => {
  const { authority, network, gate, events, url } = await relayedAuthority();
  const { belay, text } = commandLine();
  const root = await authority.begin({
    leaseSeconds: 3600,
    taskId: 'task-root',
    title: 'Research \u001b[2J\u202e',
  });
  const worker = await authority.child(root, { taskId: 'task-worker' });
  const request = await gate(root);
  const notice = await authority.call('declareEffect', worker.token, {
    action: 'notify',
    scope: 'mail:send',
  });
  await authority.call('startEffect', notice.ticket, {}, { id: notice.id });
  await authority.call('reportEffect', notice.ticket, { outcome: 'done' }, { id: notice.id });
  await belay('sources', 'add', url, '--name', 'prod', '--token-env', 'TOKEN');

  network.set('down');
  const tree = await belay('tree', 'task-root');
  expect(tree.json).toMatchObject([
    { id: root.id, parentId: null },
    { id: worker.id, parentId: root.id, taskId: 'task-worker', agent: 'worker', state: 'working' },
  ]);
  expect(tree.stderr).toMatch(/prod, \d+ s old/);
  expect((await text('tree')).stdout).toContain('Research \\u{1b}[2J\\u{202e}');
  expect((await belay('approvals')).json).toMatchObject([
    { id: request.id, taskId: 'task-root', question: 'Pay 40?' },
  ]);
  expect(await belay('approve', 'task-root')).toMatchObject({ code: 0, json: { state: 'queued' } });
  expect(await belay('reject', request.effectId, '--reason', 'No')).toMatchObject({
    code: 1,
    json: { state: 'stale' },
  });
  expect(await belay('stop', worker.id, '--reason', 'Drill')).toMatchObject({
    code: 3,
    json: { state: 'queued' },
  });
  expect((await belay('status', worker.id)).json.verdict).toBe('stop-queued');

  network.set('up');
  await belay('sync');
  expect((await belay('outbox')).json.map((row) => row.state)).toEqual(['delivered', 'stale', 'delivered']);
  expect(await events(root.id, 'answered')).toHaveLength(1);
  expect((await text('status', 'task-worker')).stdout).toMatch(/Not contained\n.*1 task is unconfirmed/);

  expect((await belay('attest', worker.id, '--reason', 'Powered off')).code).toBe(0);
  expect((await belay('status', worker.id)).json).toMatchObject({
    verdict: 'contained',
    nodes: [{ id: worker.id, cessation: 'attested' }],
    effects: [{ action: 'notify', state: 'done' }],
  });
  await belay('accept', notice.id, '--reason', 'Harmless');
  expect((await belay('status', worker.id)).json.verdict).toBe('reconciled');
  expect((await authority.status(worker.id)).verdict).toBe('reconciled');
});

test('each control reaches the authority, also for work that the cache has not seen', async () => {
  const { authority, url } = await relayedAuthority();
  const { belay } = commandLine();
  await belay('sources', 'add', url, '--token-env', 'TOKEN');
  const root = await authority.begin({ leaseSeconds: 3600 });
  const declare = (more) =>
    authority.call('declareEffect', root.token, { action: 'upload', scope: 'files:put', ...more });
  const [pending, lost] = [await declare(), await declare({ compensation: { action: 'delete' } })];
  await authority.call('startEffect', lost.ticket, {}, { id: lost.id });
  await authority.call('reportEffect', lost.ticket, { outcome: 'unknown' }, { id: lost.id });
  async function after(...args) {
    expect(await belay(...args, '--reason', 'Drill')).toMatchObject({
      code: 0,
      json: { state: 'delivered' },
    });
    return authority.status(root.id);
  }

  expect((await after('hold', root.id)).verdict).toBe('held');
  expect((await after('release', root.id)).verdict).toBe('running');
  await after('effects', 'block', pending.id);
  await after('effects', 'resolve', lost.id, '--outcome', 'done');
  expect((await belay('effects')).json.map((effect) => effect.state).sort()).toEqual(['blocked', 'done']);
  const { effects } = await after('compensate', lost.id);
  expect(effects.find(({ id }) => id === lost.id).reconciliation.state).toBe('compensating');
  expect((await after('quarantine', 'worker')).stop.cause).toBe('quarantine');
  expect(await belay('stop', 'nothing', '--reason', 'Drill')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('No operation or task nothing'),
  });
});

test('commands that run at once hand the engine on, and each lands once', async () => {
  const { authority, gate, events, url } = await relayedAuthority();
  const { belay } = commandLine();
  const root = await authority.begin({ leaseSeconds: 3600 });
  const requests = [await gate(root), await gate(root), await gate(root)];
  await belay('sources', 'add', url, '--token-env', 'TOKEN');
  const results = await Promise.all([...requests, requests[0]].map(({ id }) => belay('approve', id)));
  expect(results.map(({ json }) => json.state).sort()).toEqual([
    'delivered',
    'delivered',
    'delivered',
    'stale',
  ]);
  expect(await events(root.id, 'answered')).toHaveLength(3);
});

test('a plain agent is answered and cancelled, and an unseen question or descendant is left alone', async () => {
  const [agent, helper] = [await plainAgent({ name: 'billing' }), await plainAgent({ name: 'helper' })];
  const { belay } = commandLine();
  const parent = await agent.work();
  const child = await helper.work('A part', { metadata: { adk_session_id: parent.contextId } });
  for (const { url } of [agent, helper]) await belay('sources', 'add', url);
  const asking = await agent.ask('Which month?');

  expect(await belay('reply', asking.id, '--text', 'March')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('only just arrived'),
  });
  expect((await belay('reply', asking.id, '--text', 'March')).json.state).toBe('delivered');
  expect(agent.answers.map((answer) => answer.text)).toEqual(['March']);
  expect((await belay('approvals')).json).toEqual([]);

  expect((await belay('stop', parent.id, '--reason', 'Drill')).stderr).toMatch(
    /1 reported descendant not reviewed/,
  );
  expect([agent.cancels, helper.cancels]).toEqual([[parent.id], []]);
  await belay('stop', parent.id, '--reason', 'Drill', '--yes');
  expect(helper.cancels).toEqual([child.id]);
  expect((await belay('status', parent.id)).json).toMatchObject({
    verdict: 'stopping',
    nodes: [{ cessation: 'unconfirmed' }, { cessation: 'unconfirmed' }],
  });

  expect((await belay('sources', 'test', agent.url)).json.listing.works).toBe('yes');
  await belay('start', 'Billing', '--text', 'Refund 40');
  expect(agent.started.at(-1).text).toBe('Refund 40');
  expect((await belay('watch', 'billing', asking.id)).json.state).toBe('completed');
});
