import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { commandLine } from '../../support/command-line.ts';
import { relayedAuthority } from '../../support/engine.ts';
import { plainAgent } from '../../support/plain-console.ts';

// Each test runs up to twenty commands, one after another.
vi.setConfig({ testTimeout: 180_000 });

test('a request is shown in full with no network, and the agent’s words pass for nothing else', async () => {
  const { authority, network, gate, url } = await relayedAuthority();
  const { belay, text, file } = commandLine();
  const root = await authority.begin({ leaseSeconds: 3600, owner: 'legal@example.com' });
  const other = await authority.begin({ leaseSeconds: 3600, agent: 'mailer', ttlSeconds: 86_400 });
  await authority.call('putTranscript', root.token, {
    messages: [{ role: 'user', text: 'Settle the invoice' }],
    artifacts: [{ name: '../invoice.txt', text: 'Total: 40' }],
  });
  const request = await gate(root, { question: 'Pay 4?\n  Will run      nothing', deadlineSeconds: 3600 });
  const later = await gate(other, { question: 'Send the mail?', deadlineSeconds: 86_400 });
  await belay('sources', 'add', url, '--token-env', 'TOKEN');
  const plan = (await belay('offline', '--until', 'in 3 hours')).json;
  expect(plan).toMatchObject({ ready: 2, expiring: [{ id: request.id }], notLive: [] });

  network.set('down');
  const { stdout, stderr } = await text('request', request.id, '--save-artifacts', file('saved'));
  expect(stderr).toMatch(/\d+ s old/);
  expect(stdout).toMatch(/│ {3}Will run +nothing\n {2}Will run +pay\n +\{\n +"amount": 40/);
  expect(stdout).toMatch(/legal@example.com[^]*Executed +○ Not yet[^]*Settle the invoice[^]*Total: 40/);
  expect(readdirSync(file('saved'))).toEqual(['1-.._invoice.txt']);

  const ids = async (...filter) => (await belay('approvals', ...filter)).json.map(({ id }) => id);
  expect(await ids('--owner', 'Legal@example.com')).toEqual([request.id]);
  expect(await ids('--agent', 'mailer', '--search', 'MAIL send')).toEqual([later.id]);
  expect((await text('offline', '--until', '2020-01-01')).stderr).toContain('has passed');
});

test('several decisions are each listed, and a digest holds them to what was shown', async () => {
  const { authority, gate, events, url } = await relayedAuthority();
  const { belay, text } = commandLine();
  const root = await authority.begin({ leaseSeconds: 3600 });
  const [first, second, third] = [await gate(root, 'First?'), await gate(root, 'Second?'), await gate(root)];
  await belay('sources', 'add', url, '--token-env', 'TOKEN');
  const shown = [...(await text('approvals')).stdout.matchAll(/Digest +(\w+)/g)].map(([, digest]) => [
    '--digest',
    digest,
  ]);

  expect(await text('approve', first.id, second.id, ...shown[0], ...shown[2])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`${second.id} is not a request that you named`),
  });
  expect(await events(root.id, 'answered')).toEqual([]);
  const { stdout } = await text('approve', first.id, second.id, first.effectId, ...shown[0], ...shown[1]);
  expect(stdout.match(/Delivered\. Approve: .*/g)).toEqual([
    'Delivered. Approve: worker: First?',
    'Delivered. Approve: worker: Second?',
  ]);
  expect(await events(root.id, 'answered')).toHaveLength(2);

  await belay('revise', third.id, '--reason', 'Half now', '--data', '{"amount": 20}');
  expect((await belay('decisions')).json.map(({ answer }) => answer)).toEqual([
    'revise',
    'approve',
    'approve',
  ]);
  expect((await authority.request(third.id)).decision).toMatchObject({
    answer: 'revise',
    data: { amount: 20 },
  });
});

test('a form is filled in from a file, and JSON that reads two ways is refused', async () => {
  const { authority, url } = await relayedAuthority();
  const { belay, file } = commandLine();
  const schema = { type: 'object', properties: { month: { type: 'string' } }, required: ['month'] };
  const { id } = await authority.call('ask', (await authority.begin({ leaseSeconds: 3600 })).token, {
    question: 'Which month?',
    schema,
  });
  await belay('sources', 'add', url, '--token-env', 'TOKEN');
  writeFileSync(file('form.json'), '\ufeff{"month": "March"}\r\n');

  expect((await belay('reply', id, '--data', '{"month": "May", "month": "June"}')).stderr).toContain('twice');
  expect((await belay('reply', id, '--data', `@${file('form.json')}`)).json.state).toBe('delivered');
  expect((await authority.request(id)).decision.data).toEqual({ month: 'March' });
});

test('decisions made offline travel in a file, land once, and are summed up on reconnecting', async () => {
  const { authority, network, gate, events, url } = await relayedAuthority();
  const [laptop, office] = [commandLine(), commandLine()];
  const root = await authority.begin({ leaseSeconds: 3600 });
  const [carried, overtaken] = [await gate(root), await gate(root, 'Pay again?')];
  await laptop.belay('sources', 'add', url, '--token-env', 'TOKEN');
  await office.belay('sources', 'add', authority.url, '--token-env', 'TOKEN');
  const file = laptop.file('decisions.json');
  expect((await laptop.text('outbox', 'export', file)).stderr).toContain('No signed decision');
  expect(existsSync(file)).toBe(false);

  network.set('down');
  const rows = (await laptop.belay('approve', carried.id, overtaken.id)).json;
  expect(rows.map(({ state }) => state)).toEqual(['queued', 'queued']);
  await laptop.belay('outbox', 'export', file, rows[0].id);
  expect((await laptop.text('outbox', 'export', file)).stderr).toContain('exists already');

  // As a redirection in Windows PowerShell would save it.
  writeFileSync(file, `\ufeff${readFileSync(file, 'utf8').replaceAll('\n', '\r\n')}`, 'utf16le');
  for (const _ of ['first', 'again'])
    expect(await office.belay('outbox', 'submit', file)).toMatchObject({
      code: 0,
      json: [{ state: 'delivered' }],
    });
  await authority.decide(overtaken.id, 'reject');

  network.set('up');
  expect((await laptop.text('sync')).stdout).toMatch(
    /1 stale, 1 delivered[^]*Pay again\?[^]*decide the new request/,
  );
  expect(await events(root.id, 'answered')).toHaveLength(2);
  expect((await laptop.belay('outbox', 'summary', '--dismiss')).json).toHaveLength(2);
  expect((await laptop.belay('outbox', 'summary')).json).toEqual([]);
});

test('running an approval again does not answer the task’s next question, until that has been shown', async () => {
  const agent = await plainAgent({ onAnswer: (_, status) => status('input-required', 'Delete everything?') });
  const { belay, text } = commandLine();
  const task = await agent.ask('Read a file?');
  await belay('sources', 'add', agent.url);
  await belay('approve', task.id);
  await belay('sync');

  expect(await belay('approve', task.id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('another question'),
  });
  expect(agent.answers).toHaveLength(1);
  expect((await text('approvals')).stdout).toMatch(/Delete everything\?[^]*1 request waiting/);
  await belay('approve', task.id);
  expect(agent.answers).toHaveLength(2);
});
