import { afterEach, expect, test } from 'vitest';
import { ADMIN_TOKEN, refusal, startTestAuthority } from '../../support/authority.ts';
import { startPlainAgent } from '../../support/plain-agent.ts';

let authority;
afterEach(() => authority.close());

const summary = (id) =>
  authority.first('changes', ADMIN_TOKEN, ({ operations }) => operations.find((each) => each.id === id));
const finish = (run, state = 'completed') => authority.call('finish', run.token, { state });

test('a summary counts orphans and refusals, and points at one of each', async () => {
  authority = await startTestAuthority();
  const root = await authority.begin({ scopes: ['read'] });
  const parent = await authority.child(root);
  const orphan = await authority.child(parent, { agent: 'stray' });
  await finish(parent);
  for (let tries = 0; tries < 3; tries++)
    await refusal(authority.call('check', root.token, { scope: 'write' }));
  await expect
    .poll(() => summary(root.id))
    .toMatchObject({
      active: { orphans: 1, refusals: 3 },
      examples: { orphans: orphan.id, refusals: root.id },
    });
  expect(await authority.admin('listAgents')).toMatchObject([
    { running: 1, refusals: { count: 3 } },
    { name: 'stray', running: 1, level: 'guarded' },
  ]);

  await authority.stop(orphan.id);
  await refusal(authority.call('check', orphan.token, { scope: 'read' }));
  await expect
    .poll(() => summary(root.id))
    .toMatchObject({ active: { orphans: 0 }, stopped: { orphans: 1, refusedAfterStop: 1 } });
  await finish(orphan, 'canceled');
  expect((await summary(root.id)).stopped.orphans).toBe(0);
});

test("an operation can be read as it stood, node by node, and searched with everything else's", async () => {
  authority = await startTestAuthority();
  const root = await authority.begin({ leaseSeconds: 3600 });
  const child = await authority.child(root, { agent: 'collector' });
  const before = authority.clock();
  authority.advance(60);
  await authority.stop(root.id, '100% "Unexpected" export');
  await authority.admin('note', { text: 'Legal is informed' }, root.id);

  expect(await authority.admin('asOf', { at: before }, root.id)).toMatchObject({
    operation: { verdict: 'running' },
    nodes: [{}, { cessation: 'running' }],
  });
  const verdictAt = async (at) => (await authority.admin('asOf', { at }, root.id)).operation.verdict;
  const moments = [authority.clock(), before, before, authority.clock()];
  expect(await Promise.all(moments.map(verdictAt))).toEqual(['stopping', 'running', 'running', 'stopping']);
  const history = await authority.admin('history', {}, child.id);
  expect(history.slice(-3).map(({ text }) => text)).toEqual([
    'Stop on worker recorded by admin: 100% "Unexpected" export',
    'collector claimed its grant',
    'worker delegated to collector: A part',
  ]);
  expect((await authority.admin('activity', { spans: 2 }, root.id)).counts[0]).toBe(4);
  expect(await authority.admin('audit', { text: '0% "unexpected"' })).toMatchObject([
    { type: 'stopped', by: 'admin', stream: root.id },
  ]);
  expect(await authority.admin('audit', { text: '1%export' })).toEqual([]);
  const [newest] = await authority.admin('audit', { stream: 'directory', limit: 1 });
  expect(await authority.admin('audit', { stream: 'directory', before: newest.position })).toMatchObject([
    { type: 'agent-added' },
    { type: 'token-issued' },
    { type: 'user-set' },
  ]);
  expect((await summary(root.id)).notes).toMatchObject([{ text: 'Legal is informed' }]);
});

test('a quarantine has one verdict across its operations', async () => {
  authority = await startTestAuthority();
  const roots = [await authority.begin(), await authority.begin()];
  const held = await Promise.all(roots.map((root) => authority.child(root, { agent: 'suspect' })));
  const exposure = () => authority.admin('exposure', {}, 'suspect');
  expect(await exposure()).toMatchObject({ verdict: 'running', active: { nodes: 2 } });
  await authority.admin('quarantine', { reason: 'Key leaked' }, 'suspect');
  await authority.admin('attest', { reason: 'Host is off' }, held[0].id);
  expect(await exposure()).toMatchObject({ verdict: 'stopping', stopped: { nodes: 2, attested: 1 } });
  await authority.admin('attest', { reason: 'Host is off' }, held[1].id);
  expect((await exposure()).verdict).toBe('contained');
});

test('an opening message goes to the agent with its grant, until that is claimed', async () => {
  authority = await startTestAuthority();
  const key = await authority.agent('worker');
  const { id, grant } = await authority.admin('openOperation', {
    title: 'Review',
    agent: 'worker',
    scopes: [],
    message: 'Begin',
  });
  const orders = () => authority.first('control', key, ({ start }) => start);
  expect(await orders()).toEqual([{ id, grant, message: 'Begin' }]);
  await authority.claim('worker', grant);
  expect(await orders()).toEqual([]);
});

test('a push needs its token, is believed in nothing, and reaches consoles once the task has been read', async () => {
  const agent = await startPlainAgent();
  try {
    authority = await startTestAuthority({ config: { servers: [{ url: agent.url }] } });
    const { id: taskId } = await agent.ask('May I?');
    const { path, token } = await authority.admin('watchTask', { server: agent.url, taskId });
    const body = JSON.stringify({ task: { id: 'another', status: { state: 'TASK_STATE_COMPLETED' } } });
    const push = async (headers) =>
      (await fetch(authority.url + path, { method: 'POST', headers, body })).status;
    expect([await push({}), await push({ 'x-a2a-notification-token': ADMIN_TOKEN })]).toEqual([401, 401]);
    let pushing;
    const hint = await authority.first('changes', ADMIN_TOKEN, ({ pushed }) => {
      pushing ??= push({ 'x-a2a-notification-token': token });
      return pushed;
    });
    expect([await Promise.resolve(pushing), hint]).toEqual([200, [{ server: agent.url, taskId }]]);
    expect((await authority.record('journal')).events).toMatchObject([
      { event: { taskId, state: 'input-required' } },
    ]);
  } finally {
    await agent.close();
  }
});
