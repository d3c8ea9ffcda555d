import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { spawnAuthority } from '../support/authority.ts';
import { spawnProxy, startProcess } from '../support/proxy.ts';
import { tempHome } from '../support/home.ts';

// Kept outside this folder, where the SDK resolves to 0.3.
const GUARDED = join(import.meta.dirname, '../support/chain-agent.ts');
const PYTHON = join(import.meta.dirname, 'chain/agent.py');

const saw = (agent, what: string) => agent.lines.filter((line) => line.saw === what);

test('guarded, proxied Python and guarded agents are one verified tree that one stop reaches', async () => {
  const authority = await spawnAuthority();
  onTestFinished(() => authority.close());
  const home = tempHome();
  const envOf = async (name) => ({
    BELAY_HOME: home,
    BELAY_AUTHORITY: authority.url,
    BELAY_AGENT_KEY: await authority.agent(name),
  });

  const archiver = await startProcess(process.execPath, [GUARDED, 'archiver'], await envOf('archiver'));
  const collector = await startProcess('python3', ['-I', '-S', PYTHON]);
  const config = join(home, 'proxy.yaml');
  const settings = ['agent: collector', `upstream: ${collector.url}`, 'peers:', '  archiver:'];
  const peer = [`    url: ${archiver.url}`, "    scopes: ['files:read:/legal/*']"];
  writeFileSync(config, `\uFEFF${[...settings, ...peer].join('\r\n')}`);
  const proxy = await spawnProxy(['--config', config], await envOf('collector'));
  collector.stdin.write(`${proxy.outboundUrl}\n`);
  const research = await startProcess(
    process.execPath,
    [GUARDED, 'research', proxy.url],
    await envOf('research'),
  );

  const operation = {
    title: 'Review',
    agent: 'research',
    scopes: ['files:*'],
    message: 'Review the contracts',
  };
  const { id } = await authority.admin('openOperation', operation);
  await expect
    .poll(() => saw(collector, 'delegation'))
    .toMatchObject([{ reply: { result: { kind: 'task' } } }]);
  await expect.poll(() => saw(archiver, 'task')).toMatchObject([{ scopes: ['files:read:/legal/*'] }]);
  expect(saw(collector, 'check')).toEqual([{ saw: 'check', reply: {} }]);
  expect(saw(collector, 'task')).toMatchObject([{ grant: null }]);

  await expect.poll(() => saw(research, 'task')).toHaveLength(1);

  const nodes = async () => (await authority.status(id)).nodes;
  const taskOf = (agent) => saw(agent, 'task')[0].taskId;
  const [, middle] = await nodes();
  await expect.poll(nodes).toMatchObject([
    { id, agent: 'research', level: 'guarded', taskId: taskOf(research), state: 'working' },
    { parentId: id, agent: 'collector', level: 'proxied', taskId: taskOf(collector), state: 'working' },
    { parentId: middle.id, agent: 'archiver', level: 'guarded', taskId: taskOf(archiver), state: 'working' },
  ]);

  await authority.stop(id);
  await expect.poll(() => saw(research, 'abort')).toMatchObject([{ code: 'stopped' }]);
  await expect.poll(() => saw(archiver, 'abort')).toMatchObject([{ code: 'stopped' }]);
  await expect.poll(() => saw(collector, 'cancel')[0]).toMatchObject({ taskId: taskOf(collector) });
  await expect.poll(() => saw(collector, 'late check')).toMatchObject([{ reply: { code: 'stopped' } }]);
  await expect
    .poll(() => saw(collector, 'late delegation'))
    .toMatchObject([{ reply: { error: { code: -32004 } } }]);
  expect(saw(archiver, 'task')).toHaveLength(1);

  await expect.poll(nodes).toMatchObject([
    { cancellation: 'acknowledged', cessation: 'confirmed' },
    { cancellation: 'acknowledged', cessation: 'unconfirmed', state: 'canceled' },
    { cancellation: 'acknowledged', cessation: 'confirmed' },
  ]);
  expect((await authority.status(id)).verdict).toBe('stopping');
  await authority.admin('attest', { reason: 'Its threads have ended.' }, middle.id);
  expect((await authority.status(id)).verdict).toBe('contained');
});
