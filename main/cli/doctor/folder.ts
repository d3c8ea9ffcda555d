import { accessSync, constants, statSync } from 'node:fs';
import { findingsOn } from './finding.ts';
import type { Finding } from './finding.ts';

const GROUP_AND_OTHERS = 0o077;

/** A private folder keeps everything in it private, whatever the modes of its files. */
export function checkFolder(home: string): Finding {
  const { ok, warning, failure } = findingsOn('folder', home);
  const stats = statSync(home, { throwIfNoEntry: false });
  if (!stats) return ok('It does not exist yet. Belay makes it on first use.');
  if (!stats.isDirectory()) return failure('This is not a folder.', 'Set BELAY_HOME to a folder.');
  try {
    accessSync(home, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch {
    return failure('You cannot write to it.', 'Make it yours, or set BELAY_HOME to another folder.');
  }
  if (process.platform === 'win32')
    return warning('Its access list was not checked.', 'Make sure that only you can read it.');
  if (stats.uid !== process.getuid?.())
    return failure('It belongs to another user.', 'Make it yours, or set BELAY_HOME to another folder.');
  if (stats.mode & GROUP_AND_OTHERS) {
    const mode = (stats.mode & 0o777).toString(8);
    return failure(`Other users can enter it (mode ${mode}).`, 'Run chmod 700 on it.');
  }
  return ok('Only you can read it.');
}
