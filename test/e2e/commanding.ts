import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CLI, spawnAuthority } from '../support/authority.ts';
import { spawnConsole } from './console-process.ts';
import { test as base } from './fixtures.ts';
import type { Operator } from './operator.ts';
import { operatorOf } from './operator.ts';

export async function belay(home: string, args: string[], env = {}) {
  const all = { ...process.env, BELAY_HOME: home, BELAY_SECRETS: 'file', ...env };
  return (await promisify(execFile)(process.execPath, [CLI, ...args], { env: all })).stdout;
}

/** Saves a report as a person does, and gives the file. */
export async function exportReport({ page, dialog, button }: Operator, format: string) {
  await button('Export report…').click();
  await dialog.getByRole('radio', { name: new RegExp(`^${format}`) }).check();
  const [download] = await Promise.all([page.waitForEvent('download'), button('Export').click()]);
  const path = await download.path();
  return { path, name: download.suggestedFilename(), text: readFileSync(path, 'utf8') };
}

export const panelOf = ({ page }: Operator) => page.getByRole('region', { name: 'Incident' });
export const show = (operator: Operator, view: string) =>
  panelOf(operator).getByRole('button', { name: view }).click();

interface Fixtures {
  /** `belay authority`, as a process. */
  server: Awaited<ReturnType<typeof spawnAuthority>>;
  /** Starts a console that is connected to an authority, and gives its data folder. The first uses `page`. */
  connect: (url: string, token: string) => Promise<{ home: string; operator: Operator }>;
}

export const test = base.extend<Fixtures>({
  server: async ({}, use) => {
    const server = await spawnAuthority();
    await use(server);
    await server.close();
  },
  connect: async ({ operator: first, browser }, use) => {
    const undo: (() => unknown)[] = [];
    await use(async (url, token) => {
      const operator = undo.length === 0 ? first : operatorOf(await browser.newPage());
      const home = mkdtempSync(join(tmpdir(), 'belay-commander-'));
      undo.unshift(() => rmSync(home, { recursive: true, force: true }));
      if (operator !== first) undo.unshift(() => operator.page.close());
      const started = await spawnConsole(home);
      undo.unshift(() => started.kill());
      await belay(home, ['sources', 'add', url, '--name', 'authority', '--token-env', 'TOKEN'], {
        TOKEN: token,
      });
      await operator.page.goto(started.url);
      return { home, operator };
    });
    // A font that is still loading when its console ends would count as a fault of the page.
    if (test.info().errors.length === 0) await first.page.goto('about:blank');
    for (const step of undo) await step();
  },
});
