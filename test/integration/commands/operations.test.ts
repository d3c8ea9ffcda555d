import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { collected, commandLine } from '../../support/command-line.ts';
import { relayedAuthority } from '../../support/engine.ts';

// Each test runs up to twenty commands, one after another.
vi.setConfig({ testTimeout: 180_000 });

test('an orphan leads the list, and stays in view in a folded tree', async () => {
  const { authority, url } = await relayedAuthority();
  const { belay, text } = commandLine();
  const root = await authority.begin({ title: 'Archive', leaseSeconds: 600 });
  await Promise.all(Array.from({ length: 150 }, () => authority.delegate(root)));
  const parent = await authority.child(root);
  const orphan = await authority.child(parent, { agent: 'exporter', scopes: ['files:read'] });
  await authority.call('finish', parent.token, { state: 'completed' });
  const calm = await authority.begin({ agent: 'mailer', owner: 'legal@example.com', leaseSeconds: 600 });
  await belay('sources', 'add', url, '--token-env', 'TOKEN');

  const ranked = (await belay('operations')).json;
  expect(ranked.map(({ id }) => id)).toEqual([root.id, calm.id]);
  expect(ranked[0].reasons[0]).toMatchObject({ kind: 'orphans', nodeId: orphan.id });
  expect((await belay('operations', '--agent', 'exporter', '--attention')).json).toMatchObject([
    { id: root.id },
  ]);
  expect((await belay('operations', '--owner', 'legal@example.com')).json).toMatchObject([{ id: calm.id }]);

  const lines = (await text('tree', root.id)).stdout.split('\n');
  expect(lines[3]).toMatch(/└─ exporter +! Orphaned/);
  expect(lines.at(-3)).toMatch(/143 more tasks/);
  expect((await belay('tree', root.id)).json).toHaveLength(153);
  expect((await text('status', root.id)).stdout).toMatch(new RegExp(`TITLE\n${orphan.id}[^]*And 128 more`));
  expect((await text('inspect', orphan.id)).stdout).toMatch(/Scopes +files:read\n +Parent’s +\*/);
  expect((await belay('search', 'archive')).json.operations).toMatchObject([{ id: root.id }]);
  expect((await belay('fleet')).json.map(({ name }) => name)).toEqual(['exporter', 'mailer', 'worker']);
});

test('a side effect that needs a person brings its task out of the fold, also in a branch', async () => {
  const { authority, url } = await relayedAuthority();
  const { belay, text } = commandLine();
  const root = await authority.begin({ leaseSeconds: 3600 });
  const branch = await authority.child(root);
  await Promise.all(Array.from({ length: 120 }, () => authority.delegate(branch)));
  const payer = await authority.child(branch, { agent: 'payer' });
  const { id, ticket } = await authority.call('declareEffect', payer.token, { action: 'pay', scope: 'pay' });
  await authority.call('startEffect', ticket, {}, { id });
  await authority.call('reportEffect', ticket, { outcome: 'unknown' }, { id });
  await belay('sources', 'add', url, '--token-env', 'TOKEN');

  const { stdout } = await text('tree', branch.id);
  expect(stdout.split('\n')[2]).toMatch(/^├─ payer .*\[pay: Outcome unknown\]/);
  expect(stdout).toMatch(/113 more tasks[^]*122 tasks\./);
  expect((await text('tree', '--all')).stdout.trim().split('\n')).toHaveLength(1 + 123);
  expect((await belay('status', branch.id)).json.nodes).toHaveLength(122);
});

test('following shows each change with no other console running, and says when it is cut off', async () => {
  const { authority, network, url } = await relayedAuthority();
  const { belay, start } = commandLine();
  const root = await authority.begin({ leaseSeconds: 3600 });
  await belay('sources', 'add', url, '--name', 'prod', '--token-env', 'TOKEN');
  const { child, done } = start('status', root.id, '--follow');
  const [output, remarks] = [collected(child.stdout), collected(child.stderr)];

  await expect.poll(output).toContain('Running');
  await authority.stop(root.id);
  await expect.poll(output).toContain('Not contained');
  network.set('down');
  await expect.poll(remarks).toMatch(/prod, offline, as of \d/);
  child.kill('SIGINT');
  expect((await done).code).toBe(0);
});

test('a task’s history comes from the record, or says that it does not', async () => {
  const { authority, network, url } = await relayedAuthority();
  const { belay, text } = commandLine();
  const root = await authority.begin({ taskId: 'task-root', leaseSeconds: 3600 });
  const before = new Date(authority.clock() + 1000).toISOString();
  authority.advance(60);
  await authority.child(root);
  await authority.admin('note', { text: 'Looks odd' }, root.id);
  await belay('sources', 'add', url, '--token-env', 'TOKEN');

  expect((await text('history', 'task-root')).stdout).toContain('Looks odd');
  expect(await belay('tree', root.id, '--at', before)).toMatchObject({
    json: [{ id: root.id }],
    stderr: expect.stringContaining('Not live'),
  });
  network.set('down');
  expect(await belay('history', root.id)).toMatchObject({
    json: [{ text: 'Opened' }],
    stderr: expect.stringContaining('only the moments that the cache has'),
  });
});

test('an operation is opened with its limits and extended, and settings are kept', async () => {
  const { authority, url } = await relayedAuthority();
  const { belay } = commandLine();
  await authority.agent('collector');
  await belay('sources', 'add', url, '--token-env', 'TOKEN');
  const what = ['--title', 'Collect', '--scope', 'files:read:/legal/*', '--text', 'Begin'];
  const { operationId } = (await belay('open', 'collector', ...what, '--ttl', '1h 30m', '--limit', 'depth=2'))
    .json;
  const rootNode = async () => (await authority.status(operationId)).nodes[0];

  const root = await rootNode();
  expect(root).toMatchObject({ agent: 'collector', scopes: ['files:read:/legal/*'], limits: { depth: 2 } });
  expect((root.expiresAt - root.createdAt) / 60_000).toBeCloseTo(90, 0);
  await belay('extend', operationId, '--ttl', '3h');
  expect((await rootNode()).expiresAt).toBeGreaterThan(root.expiresAt + 5_400_000);

  expect((await belay('settings', '--retention-days', '0')).code).toBe(1);
  await belay('settings', '--retention-days', '90');
  expect((await belay('settings')).json).toMatchObject({ retentionDays: 90, lapseHours: 24 });
});

test('an error reaches a slow reader, however much came before it', async () => {
  const { child, done } = commandLine({ NODE_DEBUG: 'esm' }).start('status', 'nothing');
  child.stderr.pause();
  // Long enough for the command to end, if it did not wait.
  await Promise.race([once(child, 'exit'), setTimeout(2000)]);
  child.stderr.resume();
  expect((await done).stderr.includes('belay: No operation or task nothing')).toBe(true);
});

test('reading loads neither the engine nor a network library', async () => {
  const { text } = commandLine({ NODE_DEBUG: 'esm' });
  for (const command of ['operations', 'tree', 'status x', 'approvals', 'outbox', 'sources list']) {
    const { stderr } = await text(...command.split(' '));
    expect(stderr.includes('main/console/reader.ts')).toBe(true);
    expect(
      /node_modules\/(undici|@a2a-js|zod|jose)|main\/console\/(engine|attach)\.ts/.exec(stderr)?.[0],
    ).toBeUndefined();
  }
});
