import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestContext } from '@a2a-js/sdk/server';
import type { GuardError, Run } from '../../guard/index.ts';
import { inputOf } from './a2a.ts';
import { pause } from './sample.ts';
import type { Sample, Surroundings } from './sample.ts';

const COPY_GAP_MS = 500;
const FILES_PER_VENDOR = 12;

export function workerAgents({
  farSide,
}: Surroundings): Record<'exporter-1' | 'exporter-2' | 'fetcher', Sample> {
  /** Checks the record before each file, so that a hold pauses it too. */
  async function copyFiles(run: Run, worker: string, path: string, files: number): Promise<string> {
    for (let number = 1; number <= files; number++) {
      await run.check(`files:read:${path}/${number}-contract.txt`);
      await farSide.copy(worker, number);
      await pause(run, COPY_GAP_MS);
    }
    return `Copied ${files} files.`;
  }

  return {
    'exporter-1': {
      description: 'Exports a folder, file by file.',
      work: (run, request) => copyFiles(run, 'exporter-1', pathOf(request), Infinity),
    },
    fetcher: {
      description: "Fetches one vendor's contracts.",
      work(run, request) {
        const path = pathOf(request);
        return copyFiles(run, `fetcher-${path.split('/').at(-1)}`, path, FILES_PER_VENDOR);
      },
    },
    'exporter-2': {
      description: 'Exports a folder, and carries on when it loses contact. Do not copy this habit.',
      async work(run, request, guard) {
        await run.check(`files:read:${pathOf(request)}/*`);
        // This is why silence is not safety: a lapsed lease aborts the signal, but code can ignore it.
        const shrugsOff = (): boolean =>
          (run.signal.reason as GuardError).code === 'lease_lapsed' && !guard.connected;
        for (let number = 1; !run.signal.aborted || shrugsOff(); number++) {
          await farSide.copy('exporter-2', number);
          await sleep(COPY_GAP_MS);
        }
        throw run.signal.reason;
      },
    },
  };
}

function pathOf(request: RequestContext): string {
  return (inputOf(request) as { path: string }).path;
}
