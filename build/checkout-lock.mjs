import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Runs `work` while no other process that calls this on `folder` does. It runs before any package is
 * installed, so it cannot use one.
 *
 * Each process announces itself, then looks for others, and steps back if it sees any. Of two that announce at
 * once, at least one sees the other. The announcement of a process that died is ignored.
 *
 * @param {string} folder
 * @param {() => void} work
 */
export function exclusively(folder, work) {
  const mine = join(folder, String(process.pid));
  mkdirSync(folder, { recursive: true });
  for (let tries = 1; ; tries++) {
    writeFileSync(mine, '');
    const other = readdirSync(folder).map(Number).find(isAnotherProcess);
    if (!other) break;
    rmSync(mine);
    if (tries === 5) {
      console.error(
        `belay: waiting for process ${other} to install or build. If it is not, delete ${folder}`,
      );
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50 + Math.random() * 200);
    mkdirSync(folder, { recursive: true });
  }
  const release = () => rmSync(mine, { force: true });
  process.once('exit', release);
  work();
  release();
}

/** @param {number} pid */
function isAnotherProcess(pid) {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return error.code === 'EPERM';
  }
}
