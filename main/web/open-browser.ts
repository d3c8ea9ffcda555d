import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import open from 'open';

/** Any user can read a command's arguments, so the browser gets a private file that leads to the URL. */
export async function openBrowser(url: string): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'belay-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const file = join(folder, 'open-belay.html');
  writeFileSync(file, `<!doctype html><meta http-equiv="refresh" content="0;url=${url}">`, { mode: 0o600 });
  await open(file);
}
