import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base, expect } from '@playwright/test';
import { startTestAuthority } from '../support/authority.ts';
import type { TestDemo } from '../support/demo.ts';
import { startDemo } from '../support/demo.ts';
import type { PlainAgent } from '../support/plain-agent.ts';
import { startPlainAgent } from '../support/plain-agent.ts';
import { spawnConsole } from './console-process.ts';
import type { Operator } from './operator.ts';
import { operatorOf } from './operator.ts';

interface Fixtures {
  operator: Operator;
  demo: TestDemo;
  agent: PlainAgent;
  authority: Awaited<ReturnType<typeof startTestAuthority>>;
  /** Starts a console and opens it in the page. Without `home`, on a new data folder. */
  open: (
    home?: string,
    command?: string[],
  ) => Promise<Awaited<ReturnType<typeof spawnConsole>> & { home: string }>;
}

function closing<Thing extends { close(): Promise<unknown> }>(start: () => Promise<Thing>) {
  return async ({}, use: (thing: Thing) => Promise<void>) => {
    const thing = await start();
    await use(thing);
    await thing.close();
  };
}

export const test = base.extend<Fixtures>({
  /** Any uncaught error or breach of the content security policy fails the test. */
  operator: async ({ page }, use) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => {
      if (message.type() === 'error' && !message.text().startsWith('WebSocket')) faults.push(message.text());
    });
    page.setDefaultTimeout(30_000);
    await use(operatorOf(page));
    expect(faults).toEqual([]);
  },
  demo: closing(startDemo),
  agent: closing(startPlainAgent),
  authority: closing(startTestAuthority),
  open: async ({ page }, use) => {
    const emptyHome = mkdtempSync(join(tmpdir(), 'belay-page-'));
    const consoles: Awaited<ReturnType<typeof spawnConsole>>[] = [];
    await use(async (home = emptyHome, command) => {
      const started = await spawnConsole(home, command);
      consoles.push(started);
      await page.goto(started.url);
      return { ...started, home };
    });
    await Promise.all(consoles.map((each) => each.kill()));
    rmSync(emptyHome, { recursive: true, force: true });
  },
});

export { expect };
