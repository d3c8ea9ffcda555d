import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

/** @param {string} prefix */
const nodeIn = (prefix) => join(prefix, process.platform === 'win32' ? 'node.exe' : 'bin/node');

/** The path of Node 24 in the user's cache, installed from conda-forge the first time. */
export function cachedNode() {
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'belay', 'node-24');
  if (!existsSync(nodeIn(prefix))) install(prefix);
  return nodeIn(prefix);
}

/**
 * A conda environment cannot be moved. So each attempt has a folder of its own, and only a finished one is
 * linked into place: an interrupted or concurrent install is never seen half done.
 *
 * @param {string} prefix
 */
function install(prefix) {
  if (spawnSync('micromamba', ['--version']).error) {
    throw new Error('Or put micromamba on the PATH, and Belay fetches its own copy.');
  }
  console.error(`belay: installing Node 24 from conda-forge in ${dirname(prefix)}`);
  mkdirSync(dirname(prefix), { recursive: true });
  const attempt = mkdtempSync(`${prefix}-`);
  const environment = join(attempt, 'env');
  const { status } = spawnSync(
    'micromamba',
    [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      environment,
      '--override-channels',
      '-c',
      'conda-forge',
      'nodejs=24',
    ],
    { stdio: ['ignore', 2, 2] },
  );
  if (status === 0 && publish(environment, prefix)) return;
  rmSync(attempt, { recursive: true, force: true });
  if (!existsSync(nodeIn(prefix))) throw new Error('Fetching it with micromamba failed.');
}

/** False when another install got there first. */
function publish(environment, prefix) {
  // A cache cleaner may have left an empty folder or a link to nothing.
  if (!existsSync(nodeIn(prefix))) rmSync(prefix, { recursive: true, force: true });
  try {
    symlinkSync(environment, prefix, 'junction');
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}
