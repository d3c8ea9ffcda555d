import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { once } from 'node:events';
import { expect, test, vi } from 'vitest';
import { collected, commandLine } from '../../support/command-line.ts';

// Each test runs up to twenty commands, one after another.
vi.setConfig({ testTimeout: 180_000 });

/** `belay authority` in the command line's own data folder. */
async function serve({ start }, ...args) {
  const { child, done } = start('authority', '--port', '0', '--json', ...args);
  const output = collected(child.stdout);
  await expect.poll(output).toContain('\n');
  return { child, done, url: JSON.parse(output()).url };
}

test('a token, an address and a configuration are taken as they were pasted or saved', async () => {
  const token = 'the-first-admin-token';
  const line = commandLine({ BELAY_ADMIN_TOKEN: `"${token}"`, HEADER: `Authorization: Bearer ${token}\r` });
  writeFileSync(line.file('belay.yaml'), '\ufeffretentionDays: 90\r\n', 'utf16le');
  const { url } = await serve(line, '--config', line.file('belay.yaml'));

  const listed = await line.belay('users', 'list', '--authority', ` <${url}/v1/>,`, '--token-env', 'HEADER');
  expect(listed.json).toMatchObject([{ name: 'admin' }]);
  const { json } = await line.belay('tokens', 'add', 'admin', '--label', '-Very old', '--authority', url);
  expect(json).toMatchObject({ user: 'admin' });
});

test('a variable that was named and is not set gives no admin’s rights, and is not repeated', async () => {
  const line = commandLine({ BELAY_ADMIN_TOKEN: '' });
  const { url } = await serve(line);

  expect((await line.text('users', 'list', '--authority', url)).code).toBe(0);
  const { code, stderr } = await line.text('users', 'list', '--authority', url, '--token-env', 'bly_pasted');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^(?!.*bly_pasted).*--token-env/)]);
});

test('a tag that YAML does not know is refused, and its line is not printed', async () => {
  const { text, file } = commandLine();
  writeFileSync(file('proxy.yaml'), 'agent: !env the-secret\n');
  const { code, stderr } = await text('proxy', '--config', file('proxy.yaml'));
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^(?![^]*the-secret).*!env at line 1/)]);
});

test('a second Ctrl-C, as the launcher passes on, does not cut the authority’s shutdown short', async () => {
  const { child, done, url } = await serve(commandLine());
  const log = collected(child.stderr);
  const socket = connect(Number(new URL(url).port), '127.0.0.1');
  const reply = collected(socket);
  socket.write(
    'POST /v1/sessions HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n' +
      'Content-Length: 2\r\nExpect: 100-continue\r\nConnection: close\r\n\r\n',
  );
  await expect.poll(reply).toContain('100 Continue');

  child.kill('SIGINT');
  await expect.poll(log).toContain('shutting down');
  child.kill('SIGINT');
  await once(socket.end('{}'), 'close');
  expect((await done).code).toBe(0);
});
