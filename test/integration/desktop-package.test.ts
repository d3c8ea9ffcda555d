// The real app.asar, unpacked outside the checkout and run against the stand-in for Electron.
import { execFile } from 'node:child_process';
import { existsSync, globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { extractAll } from '@electron/asar';
import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { SENTINEL } from '@electron/fuses/dist/constants.js';
import { chromium } from '@playwright/test';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { root } from '../../build/programs.mjs';
import { operatorOf } from '../e2e/operator.ts';
import { launchOptions } from '../playwright.config.ts';
import { startDemo } from '../support/demo.ts';

// Node must load the bundle itself, not through the test runner's transforms.
const { boot, end } = createRequire(import.meta.url)('../support/electron/stand-in.ts');
/** Chromium has no `app:` scheme. Requests for this origin go to the app's handler, never to a socket. */
const ORIGIN = 'http://belay.localhost';

const folder = mkdtempSync(join(tmpdir(), 'belay-asar-'));
const packaged = join(folder, 'release/linux-unpacked');
const app = join(folder, 'app');

beforeAll(async () => {
  // In Electron's place, a file with nothing but its fuses: version 1, nine of them, none of them set.
  mkdirSync(join(folder, 'electron'));
  writeFileSync(join(folder, 'electron/electron'), `${SENTINEL}\x01\x09${'?'.repeat(9)}`);
  const settings = [`-c.electronDist=${folder}/electron`, `-c.directories.output=${folder}/release`];
  const command = ['build/run.mjs', 'package-desktop', '--linux', 'dir', '--x64', ...settings];
  await promisify(execFile)(process.execPath, command, {
    cwd: root,
    env: { ...process.env, TMPDIR: folder },
  });
  extractAll(join(packaged, 'resources/app.asar'), app);
}, 300_000);
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test('the fuses are set, native modules are unpacked, and no source or tool is packed', async () => {
  const wire = await getCurrentFuseWire(join(packaged, 'belay-desktop'));
  const fuses = Object.fromEntries(
    Object.entries(wire).map(([index, state]) => [FuseV1Options[index], String.fromCharCode(state)]),
  );
  expect(fuses).toMatchObject({
    RunAsNode: '0',
    EnableNodeOptionsEnvironmentVariable: '0',
    EnableNodeCliInspectArguments: '0',
    EnableEmbeddedAsarIntegrityValidation: '1',
    OnlyLoadAppFromAsar: '1',
    GrantFileProtocolExtraPrivileges: '0',
  });
  const native = (cwd) => globSync('**/*.node', { cwd }).sort();
  expect(native(app).join()).toMatch(/keyring[^]*better-sqlite3/);
  expect(native(join(packaged, 'resources/app.asar.unpacked'))).toEqual(native(app));
  for (const path of ['main/cli', 'test', 'dist/guard', 'node_modules/electron', 'node_modules/vite']) {
    expect(existsSync(join(app, path)), path).toBe(false);
  }
});

/** Shows a stand-in's window in Chromium. Each load runs the preload afresh, as in Electron. */
async function showInChromium(electron) {
  const { webContents } = electron.windows[0];
  const browser = await chromium.launch(launchOptions);
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.route('**', async (route) => {
    const response = await electron.fetch(route.request().url().replace(ORIGIN, 'app://belay'));
    const body = Buffer.from(await response.arrayBuffer());
    await route.fulfill({ status: response.status, headers: Object.fromEntries(response.headers), body });
  });
  let unsubscribe;
  await page.exposeFunction('preloadSend', (message) => webContents.page.belay.send(message));
  await page.exposeFunction('preloadListen', () => {
    unsubscribe?.();
    webContents.reload();
    unsubscribe = webContents.page.belay.onMessage((message) =>
      // The page may be reloading or closed.
      page.evaluate((each) => listeners.forEach((listener) => listener(each)), message).catch(() => {}),
    );
  });
  await page.addInitScript(`
    window.listeners = [];
    window.belay = {
      send: (message) => void preloadSend(message),
      onMessage: (listener) => listeners.push(listener) === 1 && preloadListen(),
    };`);
  return page;
}

test('the packaged page approves, and goes on after a reload and after its engine is killed', async () => {
  const demo = await startDemo();
  onTestFinished(demo.close);
  vi.stubEnv('BELAY_HOME', demo.home);
  const { main } = JSON.parse(readFileSync(join(app, 'package.json'), 'utf8'));
  const electron = await boot(pathToFileURL(join(app, main)));
  onTestFinished(() => end(electron));
  await expect.poll(() => electron.windows[0]?.webContents.page.belay).toBeDefined();

  const page = await showInChromium(electron);
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
  await page.goto(ORIGIN);
  const operator = operatorOf(page);
  await operator.openRequest('4471');
  expect(demo.payments()).not.toContain(4471);
  await operator.button('Approve').click();
  await expect.poll(demo.payments).toContain(4471);

  await page.reload();
  await operator.go('Outbox');
  await operator.row('4471').getByText('Delivered').first().waitFor();

  electron.engines[0].child.kill('SIGKILL');
  await expect.poll(() => electron.engines).toHaveLength(2);
  await page.goto(`${ORIGIN}/#/operations/${demo.state().operationId}`);
  await operator.stop('After the engine came back');
  await expect.poll(() => operator.verdictName.textContent()).toContain('Not contained');
  expect(demo.payments().filter((invoice) => invoice === 4471)).toHaveLength(1);
  expect([...faults, ...electron.seen.errors]).toEqual([]);

  const violated = page.evaluate(() => {
    const violation = new Promise((resolve) => addEventListener('securitypolicyviolation', resolve));
    document.body.append(Object.assign(document.createElement('script'), { text: 'document.title = "ran"' }));
    return violation.then((event) => event.effectiveDirective);
  });
  expect(await violated).toBe('script-src-elem');
}, 180_000);
