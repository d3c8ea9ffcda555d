import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/**
 * @param {string} name
 * @returns {string | undefined}
 */
export function onPath(name) {
  const file = process.platform === 'win32' ? `${name}.exe` : name;
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => join(folder, file)).find((path) => existsSync(path));
}

/** The browser for tests. Where there is none, Playwright uses its own download. */
export function systemChromium() {
  return process.env.BELAY_CHROMIUM || onPath('chromium') || onPath('chromium-browser');
}
