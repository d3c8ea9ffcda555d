import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { chromium } from '@playwright/test';
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { launchOptions } from '../playwright.config.ts';
import { listen } from '../support/http-server.ts';

const BUILT = join(import.meta.dirname, '../../build/belay.mjs');
const SOURCE = join(import.meta.dirname, '../../main/cli/main.ts');

let folder;
let running;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'belay-web-'));
  running = [];
});
afterEach(async () => {
  for (const { child } of running) child.kill();
  await Promise.all(running.map(({ ended }) => ended));
  rmSync(folder, { recursive: true, force: true });
});

function belay(args, { env = {}, entry = BUILT } = {}) {
  const PATH = `${folder}:${process.env.PATH}`;
  const child = spawn(process.execPath, [entry, ...args], {
    env: { PATH, BELAY_HOME: join(folder, 'home'), BELAY_SECRETS: 'file', ...env },
  });
  let stderr = '';
  child.stderr.on('data', (text) => (stderr += text));
  const firstLine = once(createInterface(child.stdout), 'line');
  const ended = once(child, 'close').then(([code]) => ({ code, stderr }));
  const url = () =>
    Promise.race([
      firstLine.then(([line]) => JSON.parse(line).url),
      ended.then(() => Promise.reject(new Error(stderr))),
    ]);
  running.push({ child, ended });
  return { child, ended, url, stderr: () => stderr };
}

async function signIn(url) {
  const { headers } = await fetch(url, { redirect: 'manual' });
  const page = new URL(headers.get('location'), url);
  return { page, headers: { cookie: headers.get('set-cookie').split(';')[0], origin: page.origin } };
}

async function statusOf(url, headers) {
  const [response] = await once(get(url, { headers }), 'response');
  return response.resume().statusCode;
}

async function openLink({ page, headers }) {
  const socket = new WebSocket(new URL('link', page), { headers });
  const messages = [];
  socket.on('message', (text) => messages.push(JSON.parse(text)));
  await once(socket, 'open');
  return { socket, messages };
}

test.each([
  ['build', BUILT],
  ['source', SOURCE],
])('from the %s, the link serves the page and reaches the engine', async (_name, entry) => {
  const host = belay(['web', '--json'], { entry });
  const session = await signIn(await host.url());
  expect(session.page.hostname).toBe('127.0.0.1');
  const page = await fetch(session.page, { headers: session.headers });
  expect(await page.text()).toContain('<script type="module"');
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'self'/);

  const { socket, messages } = await openLink(session);
  socket.send(JSON.stringify({ id: 7, call: 'sync', params: null }));
  await expect
    .poll(() => messages)
    .toEqual([
      { type: 'link', state: 'up' },
      { type: 'reply', id: 7, result: [] },
    ]);
  host.child.kill('SIGINT');
  expect(await host.ended).toEqual({ code: 0, stderr: '' });
});

test('refuses a request without the session, or from another host or origin', async () => {
  const url = await belay(['web', '--json']).url();
  const { page, headers } = await signIn(url);
  const { cookie, origin } = headers;
  for (const wrong of [`${url}0`, `${url}&key=x`, `${url.slice(0, -1)}é`, url.split('?')[0], origin, page]) {
    expect(await statusOf(wrong, {})).toBe(401);
  }
  for (const [change, status] of [
    [{ cookie: `${cookie}0` }, 401],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: `example.com:${page.port}`, origin: `http://example.com:${page.port}` }, 403],
  ]) {
    expect(await statusOf(page, { ...headers, ...change })).toBe(status);
    await expect(openLink({ page, headers: { ...headers, ...change } })).rejects.toThrow(`${status}`);
  }
  await expect(openLink({ page, headers: { cookie } })).rejects.toThrow('403');
  expect(await statusOf(`${page}..%2fmain%2fcli.js`, headers)).toBeGreaterThanOrEqual(400);
});

test('a link works once, looking ahead does not use it, and a second host gives another', async () => {
  const host = belay(['web', '--json']);
  const url = await host.url();
  expect((await fetch(url, { method: 'HEAD' })).status).toBe(401);
  expect(await statusOf(url, { 'sec-purpose': 'prefetch;prerender' })).toBe(401);
  const race = await Promise.all([1, 2, 3].map(() => statusOf(url, {})));
  expect(race.sort()).toEqual([303, 401, 401]);

  const again = await fetch(url, { redirect: 'manual' });
  expect(again.headers.has('set-cookie')).toBe(false);
  expect(await again.text()).toMatch(/already been used[^]*belay web/);
  expect(host.stderr()).toBe('');
  const { page, headers } = await signIn(await belay(['web', '--json']).url());
  expect(await statusOf(page, headers)).toBe(200);
});

test('a terminal is given a new link when the first load was lost', async () => {
  const asTerminal = `--import=data:text/javascript,process.stderr.isTTY=true`;
  const host = belay(['web', '--json'], { env: { NODE_OPTIONS: asTerminal } });
  const url = await host.url();
  await statusOf(url, {});
  expect(await (await fetch(url)).text()).toContain('printed a new link');
  await expect.poll(host.stderr).toMatch(/http\S+\n/);
  const fresh = host.stderr().match(/http\S+/)[0];
  const { page, headers } = await signIn(fresh);
  expect(await statusOf(page, headers)).toBe(200);
  expect(await statusOf(fresh, {})).toBe(401);
});

test('a bad frame ends only its own socket', async () => {
  const session = await signIn(await belay(['web', '--json']).url());
  for (const frame of ['{', 'null', '{"call":"sync"}', 'x'.repeat(2 ** 20 + 1)]) {
    const { socket } = await openLink(session);
    socket.send(frame);
    await once(socket, 'close');
  }
  const { socket, messages } = await openLink(session);
  socket.send('{"id":1,"call":"constructor"}');
  await expect.poll(() => messages.at(-1)).toMatchObject({ type: 'failure', id: 1 });
});

test('a browser stays signed in across reloads and tabs, and gives another port nothing', async () => {
  const url = await belay(['web', '--json']).url();
  const neighbour = await listen((request, response) => response.end(`cookie: ${request.headers.cookie}`));
  onTestFinished(neighbour.close);
  const browser = await chromium.launch(launchOptions);
  onTestFinished(() => browser.close());
  const context = await browser.newContext();
  const page = await context.newPage();
  const problems = [];
  const frames = [];
  page.on('websocket', (socket) =>
    socket.on('framereceived', ({ payload }) => frames.push(JSON.parse(payload))),
  );

  await page.goto(new URL(url).origin);
  expect(await page.textContent('h1')).toContain('not signed in');

  page.on(
    'console',
    (message) => /Content Security Policy/i.test(message.text()) && problems.push(message.text()),
  );
  // From another site, as when Belay opens the browser by way of a file.
  writeFileSync(join(folder, 'start.html'), `<a href="${url}">Open</a>`);
  await page.goto(pathToFileURL(join(folder, 'start.html')).href);
  await page.click('a');
  await expect.poll(() => frames).toContainEqual({ type: 'link', state: 'up' });
  expect(page.url()).not.toContain(new URL(url).searchParams.get('key'));
  expect((await page.reload()).status()).toBe(200);
  for (const address of [page.url(), url]) {
    expect((await (await context.newPage()).goto(address)).status()).toBe(200);
  }
  expect((await (await browser.newPage()).goto(url)).status()).toBe(401);
  expect(problems).toEqual([]);

  await page.goto(neighbour.url);
  expect(await page.textContent('body')).toBe('cookie: undefined');
});

test('a bad port, a port in use and an unknown command are clear errors', async () => {
  const { port } = new URL(await belay(['web', '--json']).url());
  for (const [args, message] of [
    [['web', '--port', port], `Port ${port} is in use`],
    [['web', '--port', '65536'], 'from 0 to 65535'],
    [['--json', 'wbe'], "unknown command 'wbe'"],
  ]) {
    expect(await belay(args).ended).toEqual({ code: 1, stderr: expect.stringContaining(message) });
  }
});

describe.runIf(process.platform === 'linux')('belay with no command', () => {
  const program = (name, script) =>
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const noted = (name) =>
    existsSync(join(folder, name)) ? readFileSync(join(folder, name), 'utf8').trim() : '';
  const onDesktop = () => ({
    DISPLAY: ':99',
    XDG_CURRENT_DESKTOP: 'XFCE',
    ELECTRON_OVERRIDE_DIST_PATH: folder,
  });
  // On this desktop, files are opened by `exo-open`.
  beforeEach(() => program('exo-open', `echo "$@" > '${folder}/opened'`));

  test('serves the browser where there is no display', async () => {
    const host = belay(['--json']);
    expect(await statusOf(await host.url(), {})).toBe(303);
    await expect.poll(host.stderr).toMatch(/^There is no display, so .*browser\.\n$/);
  });

  test('opens the browser when Electron fails, with the secret in no argument', async () => {
    program('electron', 'exit 5');
    const host = belay(['--json'], { env: onDesktop() });
    const url = await host.url();
    await expect.poll(host.stderr).toContain('Electron did not start (exit code 5)');
    await expect.poll(() => noted('opened')).toMatch(/^\/[^?]*\.html$/);
    expect(readFileSync(noted('opened'), 'utf8')).toContain(url);
    expect(statSync(noted('opened')).mode & 0o077).toBe(0);
    host.child.kill();
    await host.ended;
    expect(existsSync(dirname(noted('opened')))).toBe(false);
  });

  test('starts Electron on the package and the data folder, and ends it when asked to end', async () => {
    program('electron', `echo "$1 $BELAY_HOME $ELECTRON_RUN_AS_NODE" > '${folder}/started'; exec sleep 100`);
    const host = belay(['--json'], { env: { ...onDesktop(), ELECTRON_RUN_AS_NODE: '1' } });
    expect(await host.url()).toBeNull();
    await expect.poll(() => noted('started')).toBe(`${join(BUILT, '../..')} ${join(folder, 'home')}`);
    host.child.kill();
    expect(await host.ended).toEqual({ code: 0, stderr: '' });
  });
});
