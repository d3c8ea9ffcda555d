import { writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { commandLine } from '../../support/command-line.ts';
import { relayedAuthority } from '../../support/engine.ts';

// Each test runs up to twenty commands, one after another.
vi.setConfig({ testTimeout: 180_000 });

test('a quarantine is previewed, judged across operations, and attested in bulk', async () => {
  const { authority, events, url } = await relayedAuthority();
  const { belay, text } = commandLine();
  const roots = [
    await authority.begin({ leaseSeconds: 3600, agent: 'exporter' }),
    await authority.begin({ leaseSeconds: 3600, agent: 'exporter' }),
  ];
  const ids = roots.map(({ id }) => id);
  await Promise.all(roots.flatMap((root) => Array.from({ length: 20 }, () => authority.child(root))));
  await belay('sources', 'add', url, '--token-env', 'TOKEN');
  const verdicts = () => Promise.all(ids.map(async (id) => (await authority.status(id)).verdict));

  expect((await text('quarantine', 'exporter', '--preview')).stdout).toContain(
    'Refuses new work in 42 tasks',
  );
  expect((await text('stop', ids[0], '--preview')).stdout).toContain('Refuses new work in 21 tasks');
  expect((await text('stop', ids[0])).stderr).toContain('--reason');
  expect((await text('quarantine', 'exporter', '--reason', 'Leak', '--since', 'in 2h')).stderr).toContain(
    'still to come',
  );
  expect(await verdicts()).toEqual(['running', 'running']);

  const { stdout } = await text('quarantine', 'exporter', '--reason', 'Key leaked', '--since', '2h ago');
  expect(stdout).toMatch(/across 2 operations\n! Not contained\n.*42 tasks are unconfirmed/);
  const { quarantine } = (await authority.admin('listAgents')).find(({ name }) => name === 'exporter');
  expect((quarantine.at - quarantine.since) / 3_600_000).toBeCloseTo(2, 1);

  expect((await belay('retry', ids[0])).json.state).toBe('delivered');
  await belay('note', ids[0], '--text', 'Storage team paged');
  expect((await text('status', ids[0])).stdout).toContain('Storage team paged');

  const attest = (...more) => belay('attest', ...ids, '--reason', 'Powered off', ...more);
  expect((await attest('--below')).stderr).toContain('run it again with --yes');
  expect(await events(ids[0], 'attested')).toEqual([]);
  const rows = (await attest('--agent', 'worker', '--yes')).json;
  expect(rows.map(({ state }) => state)).toEqual(Array(40).fill('delivered'));
  expect((await belay('exposure', 'exporter')).json.verdict).toBe('stopping');
  await attest('--below', '--yes');
  expect((await text('exposure', 'exporter')).stdout).toMatch(/✎ (Contained|Reconciled)/);

  const found = (await belay('audit', 'storage', 'team', '--since', 'yesterday')).json;
  expect(found).toMatchObject([{ stream: ids[0], text: expect.stringContaining('Storage team paged') }]);
  expect((await belay('audit', '--until', '1h ago')).json).toEqual([]);
});

test('a large report arrives whole through a slow pipe, and verifies once the authority has gone', async () => {
  const { authority, network, url } = await relayedAuthority();
  const { belay, text, start, file } = commandLine();
  const root = await authority.begin({ taskId: 'task-root', limits: { children: 2000 }, leaseSeconds: 600 });
  for (let batch = 0; batch < 12; batch++)
    await Promise.all(
      Array.from({ length: 100 }, () => authority.delegate(root, { title: 'Größe 文'.repeat(20) })),
    );
  await belay('sources', 'add', url, '--token-env', 'TOKEN');

  const { child, done } = start('report', 'task-root', '--format', 'json');
  child.stdout.once('data', () => void setTimeout(500, child.stdout.pause()).then((pipe) => pipe.resume()));
  const { stdout } = await done;
  expect(stdout.length).toBeGreaterThan(600_000);
  expect(JSON.parse(stdout).events).toHaveLength((await authority.record(root.id)).events.length);
  expect((await belay('audit', '--operation', 'task-root', '--limit', '1100')).json).toHaveLength(1100);

  expect((await text('report', root.id)).stdout).toMatch(/^<!doctype html>[^]*<\/html>\s*$/i);
  expect((await text('report', '--agent', 'worker', '--since', '1h', '--format', 'CSV')).stdout).toContain(
    root.id,
  );
  expect((await text('report', '--log', 'directory')).stdout).toContain('"class_uid"');

  network.set('down');
  writeFileSync(file('report.json'), stdout);
  expect(await belay('verify', file('report.json'))).toMatchObject({ code: 0, json: { verified: true } });
  writeFileSync(file('report.json'), stdout.replaceAll('Größe', 'Grosse'));
  expect((await belay('verify', file('report.json'))).code).toBe(1);
  expect(await text('report', root.id)).toMatchObject({ code: 1, stdout: '' });
});
