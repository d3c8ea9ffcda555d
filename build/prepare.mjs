import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail } from './launcher.mjs';
import { onPath, readJson, root, run, runTool, systemChromium, toStandardError } from './programs.mjs';

const SOURCES = ['build', 'main', 'renderer', 'shared', 'package.json', 'package-lock.json', 'tsconfig.json'];
const BUNDLES = ['dist/main', 'dist/preload', 'dist/renderer'];

/**
 * Installs a folder's packages unless they already match its lock file.
 *
 * @param {string} folder
 */
export function install(folder) {
  if (isInstalled(folder)) return;
  console.error(`belay: installing packages in ${folder}`);
  const options = { ...toStandardError, cwd: folder, shell: process.platform === 'win32' };
  if (!run('npm', ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'], options)) {
    fail('"npm ci" failed. Mend what it reports above, then try again.');
  }
}

/**
 * npm lists what it installed as its last step, so an interrupted install has no list.
 *
 * @param {string} folder
 */
export function isInstalled(folder) {
  const list = join(folder, 'node_modules/.package-lock.json');
  if (!existsSync(list)) return false;
  const installed = readJson(list).packages;
  return Object.entries(readJson(join(folder, 'package-lock.json')).packages).every(([path, wanted]) =>
    path in installed ? installed[path].version === wanted.version : path === '' || wanted.optional,
  );
}

/** Builds unless the sources and the bundles are as the last build left them. */
export function build() {
  const stamp = join(root, 'dist/stamp');
  const sources = fingerprint(SOURCES);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === sources + fingerprint(BUNDLES)) return;
  console.error('belay: building');
  const command = ['electron-vite', 'build', '-c', 'build/electron.vite.config.ts', '--logLevel', 'warn'];
  if (!runTool('electron-vite', command, toStandardError)) fail('the build failed. See above for why.');
  writeFileSync(stamp, sources + fingerprint(BUNDLES));
}

/** @param {string[]} paths */
function fingerprint(paths) {
  const hash = createHash('sha256');
  const add = (path) => {
    const stat = statSync(join(root, path), { throwIfNoEntry: false });
    if (stat?.isDirectory()) for (const name of readdirSync(join(root, path))) add(join(path, name));
    else hash.update(`${path} ${stat?.size} ${stat?.mtimeMs}\n`);
  };
  paths.forEach(add);
  return hash.digest('hex');
}

/** Electron's package comes without its binary. One try per install: without it, the browser serves. */
export function installElectron() {
  const tried = join(root, 'node_modules/.electron-download-tried');
  const hasDisplay = process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  if (!hasDisplay || existsSync(tried)) return;
  writeFileSync(tried, '');
  console.error('belay: downloading Electron for the desktop app');
  runTool('electron', ['install-electron'], { stdio: 'ignore', timeout: 180_000 });
}

export function installBrowser() {
  if (systemChromium()) return;
  if (process.getuid?.() === 0 && onPath('apt-get')) {
    const options = { ...toStandardError, env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
    // One unreachable list fails the update, yet the install may still work.
    run('apt-get', ['update', '-qq'], options);
    if (run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', 'chromium'], options)) return;
  }
  if (!runTool('@playwright/test', ['playwright', 'install', 'chromium'], toStandardError)) {
    fail('the tests need Chromium. Install it, or set BELAY_CHROMIUM to the path of Chromium or Chrome.');
  }
}
