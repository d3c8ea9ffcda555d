import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** A data folder that lasts until the test ends. */
export function tempHome() {
  const home = mkdtempSync(join(tmpdir(), 'belay-home-'));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  return home;
}
