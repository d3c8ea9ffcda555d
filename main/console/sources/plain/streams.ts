import { setTimeout as sleep } from 'node:timers/promises';
import type { A2aClient } from '../../../a2a/client.ts';

export const MAX_STREAMS = 16;
const LIFETIME_MS = 10 * 60_000;
/** A server may close a parked task's stream at once, or refuse it. */
const REOPEN_AFTER_MS = 30_000;
/** Not reading for a moment pushes back on a server that floods. */
const PAUSE_AFTER_EVENT_MS = 20;

/** Keeps streams open for a few tasks. An event only says that its task is worth reading again. */
export class Streams {
  readonly #client: A2aClient;
  readonly #onHint: (taskId: string) => void;
  readonly #open = new Map<string, AbortController>();

  constructor(client: A2aClient, onHint: (taskId: string) => void) {
    this.#client = client;
    this.#onHint = onHint;
  }

  follow(taskIds: string[]): void {
    const wanted = new Set(this.#client.card.capabilities?.streaming ? taskIds : []);
    for (const [taskId, stream] of this.#open) {
      if (wanted.has(taskId)) continue;
      stream.abort();
      this.#open.delete(taskId);
    }
    for (const taskId of wanted) {
      if (this.#open.has(taskId)) continue;
      const stream = new AbortController();
      this.#open.set(taskId, stream);
      void this.#listen(taskId, stream.signal);
    }
  }

  async #listen(taskId: string, signal: AbortSignal): Promise<void> {
    const onEvent = ({ payload }: { payload?: { $case: string } }): Promise<void> => {
      if (payload?.$case !== 'artifactUpdate') this.#onHint(taskId);
      return sleep(PAUSE_AFTER_EVENT_MS);
    };
    while (!signal.aborted) {
      // Polling goes on beside the stream, and reports whatever is wrong with the server.
      await this.#client.subscribe(taskId, onEvent, { signal, timeoutMs: LIFETIME_MS }).catch(() => {});
      await sleep(REOPEN_AFTER_MS, undefined, { signal }).catch(() => {});
    }
  }
}
