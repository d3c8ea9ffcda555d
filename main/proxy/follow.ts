import { EventEmitter, once } from 'node:events';
import type { StreamResponse, Task } from '@a2a-js/sdk';
import { backoffMs } from '../../shared/protocol/backoff.ts';
import { asFailure } from '../a2a/failure.ts';
import { endingOf } from '../guard/sdk/execution.ts';
import type { TaskClient } from './task-client.ts';

const FIRST_READ_MS = 20;
const LONGEST_READ_MS = 2000;
const STREAM_MS = 3_600_000;
/** Some servers name a task before they have stored it. */
const MISSING_MS = 10_000;

export interface Following {
  client: TaskClient;
  taskId: string;
  isSettled(task: Task): boolean;
  warn(message: string): void;
  signal: AbortSignal;
}

function settles({ payload }: StreamResponse): boolean {
  const changes = payload?.$case === 'task' || payload?.$case === 'statusUpdate';
  return changes && endingOf(payload.value.status?.state) !== undefined;
}

/**
 * Reads a task until it parks or ends. Returns nothing if the agent has lost it. A stream only hastens the
 * next read, because its events can be lost.
 */
export async function untilSettled(following: Following): Promise<Task | undefined> {
  const { client, taskId, signal } = following;
  const hints = new Hints(client, taskId);
  let foundAt = performance.now();
  let lastProblem: string | undefined;
  try {
    for (let reads = 1; ; reads++) {
      signal.throwIfAborted();
      try {
        const task = await client.getTask(taskId, { signal });
        if (following.isSettled(task)) return task;
        foundAt = performance.now();
      } catch (error) {
        const { kind, message } = asFailure(error);
        if (kind === 'not-found' && performance.now() - foundAt > MISSING_MS) return undefined;
        if (kind !== lastProblem && !signal.aborted) following.warn(`Cannot read task ${taskId}: ${message}`);
        lastProblem = kind;
      }
      await hints.next(backoffMs(reads, FIRST_READ_MS, LONGEST_READ_MS));
    }
  } finally {
    hints.close();
  }
}

class Hints {
  readonly #client: TaskClient;
  readonly #taskId: string;
  readonly #events = new EventEmitter();
  readonly #closed = new AbortController();
  #subscribed = false;
  #pending = false;

  constructor(client: TaskClient, taskId: string) {
    this.#client = client;
    this.#taskId = taskId;
  }

  /** Waits for a sign that the task has settled, or for `ms`. */
  async next(ms: number): Promise<void> {
    if (!this.#subscribed) this.#subscribe();
    if (!this.#pending)
      await once(this.#events, 'hint', { signal: AbortSignal.timeout(Math.ceil(ms)) }).catch(() => {});
    this.#pending = false;
  }

  close(): void {
    this.#closed.abort();
  }

  #subscribe(): void {
    this.#subscribed = true;
    const hint = (): void => {
      this.#pending = true;
      this.#events.emit('hint');
    };
    const options = { signal: this.#closed.signal, timeoutMs: STREAM_MS };
    this.#client.subscribe(this.#taskId, (event) => settles(event) && hint(), options).then(hint, hint);
  }
}
