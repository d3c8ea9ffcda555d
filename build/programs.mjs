import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export const root = join(import.meta.dirname, '..');

/** Keeps a step's chatter off standard output, which may be a command's JSON. */
export const toStandardError = { stdio: ['ignore', 2, 2] };

/** @param {string} file */
export const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

/**
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 * @returns {boolean} Whether it succeeded.
 */
export function run(program, args, options) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (error) console.error(`belay: ${error.message}`);
  return status === 0;
}

/**
 * @param {string[]} args Plain words, because on Windows they pass through a shell.
 * @param {string} cwd
 */
export function npm(args, cwd) {
  return run('npm', args, { ...toStandardError, cwd, shell: process.platform === 'win32' });
}

/**
 * Installs Debian's packages, where this process may.
 *
 * @param {string[]} names
 * @returns {boolean} Whether it did.
 */
export function aptInstall(names) {
  if (process.getuid?.() !== 0 || !onPath('apt-get')) return false;
  const options = { ...toStandardError, env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
  // One unreachable list fails the update, yet the install may still work.
  run('apt-get', ['update', '-qq'], options);
  return run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...names], options);
}

/**
 * Runs a package's command without its `.bin` shim, which would need a shell on Windows.
 *
 * @param {string} name The package.
 * @param {string[]} commandLine
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function runTool(name, [command, ...args], options) {
  const folder = join(root, 'node_modules', name);
  const script = readJson(join(folder, 'package.json')).bin[command];
  return run(process.execPath, [join(folder, script), ...args], options);
}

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
