// The built desktop app against a stand-in for Electron. Electron itself does not run here.
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { createCaller } from '../../shared/console/caller.ts';
import { startPlainAgent } from '../support/plain-agent.ts';

// Node must load the bundle itself, not through the test runner's transforms.
const { boot } = createRequire(import.meta.url)('../support/electron/stand-in.ts');
const bundle = new URL('../../dist/main/desktop.js', import.meta.url);

let home;
let electron;
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'belay-desktop-'));
  vi.stubEnv('BELAY_HOME', home);
  vi.stubEnv('BELAY_SECRETS', 'file');
  vi.spyOn(console, 'error').mockImplementation(() => {});
});
afterEach(async () => {
  electron.app.quit();
  const running = electron.engines.filter(({ child }) => child.exitCode === null && !child.signalCode);
  await Promise.all(running.map(({ child }) => once(child, 'exit')));
  rmSync(home, { recursive: true, force: true });
});

async function open() {
  electron = await boot(bundle);
  await expect.poll(() => electron.windows[0]?.webContents.page.belay).toBeDefined();
  expect(electron.seen.errors).toEqual([]);
  return electron.windows[0];
}

/** Does what a page does with `window.belay`. */
function actAsPage({ webContents }) {
  const messages = [];
  webContents.page.belay.onMessage((message) => messages.push(message));
  const states = () => messages.filter(({ type }) => type === 'link').map(({ state }) => state);
  return { messages, states, call: createCaller(webContents.page.belay) };
}

test('starts sandboxed, with one instance for the data folder', async () => {
  const window = await open();
  expect(electron.seen).toMatchObject({ sandboxed: true, lockedIn: join(home, 'desktop') });
  expect(electron.seen.schemes).toEqual([
    { scheme: 'app', privileges: { standard: true, secure: true, supportFetchAPI: true } },
  ]);
  expect(electron.seen.menu).toContainEqual({ role: 'editMenu' });
  expect(window.options).toMatchObject({
    name: expect.any(String),
    windowStatePersistence: true,
    webPreferences: { sandbox: true, contextIsolation: true, nodeIntegration: false },
  });
  expect(Object.keys(window.webContents.page.belay)).toEqual(['send', 'onMessage']);

  window.minimized = true;
  electron.app.emit('second-instance');
  expect(electron.windows).toHaveLength(1);
  expect(window).toMatchObject({ minimized: false, timesShown: 1 });
});

test('a second instance quits without a window or an engine', async () => {
  electron = await boot(bundle, false);
  await new Promise(setImmediate);
  expect(electron).toMatchObject({ seen: { exitCode: 0 }, windows: [], engines: [] });
});

test('serves the page and nothing else, under a strict policy', async () => {
  await open();
  const page = await electron.fetch('app://belay/');
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'/);
  expect(page.headers.get('content-security-policy')).not.toContain('unsafe');
  const types = {};
  for (const [, path] of (await page.text()).matchAll(/(?:src|href)="\.\/([^"]+)"/g)) {
    const response = await electron.fetch(`app://belay/${path}`);
    expect(response.status).toBe(200);
    types[path.split('.').at(-1)] = response.headers.get('content-type').split(';')[0];
  }
  expect(types).toMatchObject({ js: 'text/javascript', css: 'text/css' });
  for (const url of [
    'belay/..%2fmain%2fcli.js',
    'belay/../main/cli.js',
    'belay/%zz',
    'belay/no.js',
    'other/',
  ]) {
    expect((await electron.fetch(`app://${url}`)).status).toBe(404);
  }
});

test('refuses navigation, new windows and permissions', async () => {
  const { webContents } = await open();
  const isRefused = (url) => {
    const preventDefault = vi.fn();
    webContents.emit('will-frame-navigate', { url, isMainFrame: true, preventDefault });
    return preventDefault.mock.calls.length > 0;
  };
  expect(['https://example.com/', 'app://belay/x.svg', 'file:///'].every(isRefused)).toBe(true);
  expect(isRefused('app://belay/#/outbox')).toBe(false);
  expect(webContents.openHandler({ url: 'https://example.com/' })).toEqual({ action: 'deny' });
  for (const permission of ['media', 'clipboard-read', 'openExternal', 'something-new']) {
    expect(electron.seen.permissionCheck(webContents, permission)).toBe(false);
    expect(
      await new Promise((answer) => electron.seen.permissionRequest(webContents, permission, answer)),
    ).toBe(false);
  }
});

test.each([
  ['another origin', { origin: 'https://example.com', parent: null }],
  ['a subframe', { origin: 'app://belay', parent: {} }],
  ['a frame that has gone', null],
])('gives %s no way to the engine', async (_name, frame) => {
  const window = await open();
  const passedOn = vi.spyOn(electron.engines[0], 'postMessage');
  window.webContents.frame = frame;
  actAsPage(window);
  expect(passedOn).not.toHaveBeenCalled();
});

test('the page reaches the engine, also after a reload and after the engine is killed', async () => {
  const window = await open();
  expect(await actAsPage(window).call('sync', null)).toEqual([]);

  window.webContents.emit('render-process-gone', {}, { reason: 'crashed' });
  const page = actAsPage(window);
  await page.call('watchOverview', null);
  await expect
    .poll(() => page.messages)
    .toContainEqual(expect.objectContaining({ type: 'overview', reset: true }));

  electron.engines[0].child.kill('SIGKILL');
  expect(await page.call('sync', null)).toEqual([]);
  expect(page.states()).toEqual(['up', 'down', 'up']);
  expect(electron.engines).toHaveLength(2);
});

test('syncs on waking', async () => {
  const agent = await startPlainAgent();
  onTestFinished(agent.close);
  const page = actAsPage(await open());
  await page.call('addSource', { url: agent.url });
  await page.call('sync', null);
  await page.call('watchOverview', null);
  const ordered = vi.spyOn(electron.engines[0], 'postMessage');
  await agent.ask('Asked while the laptop slept');
  electron.powerMonitor.emit('resume');
  expect(ordered).toHaveBeenCalledWith('sync', []);
  await expect.poll(() => JSON.stringify(page.messages)).toContain('Asked while the laptop slept');
  expect(console.error).not.toHaveBeenCalled();
});

test('gives up, and says so, on an engine that keeps dying', async () => {
  await open();
  await expect
    .poll(() => {
      electron.engines.at(-1).child.kill('SIGKILL');
      return electron.seen;
    })
    .toMatchObject({ exitCode: 1, errors: [expect.stringContaining('keeps ending')] });
  expect(electron.engines).toHaveLength(5);
});

test('says why when the data folder cannot be opened', async () => {
  mkdirSync(join(home, 'outbox.db'));
  electron = await boot(bundle);
  await expect
    .poll(() => electron.seen)
    .toMatchObject({ exitCode: 1, errors: [expect.stringContaining(home)] });
});
