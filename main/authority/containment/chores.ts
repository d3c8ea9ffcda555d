import type { Logger } from 'pino';
import { Refusal } from '../../../shared/record/refusal.ts';

/** Background work, at most once at a time for each key. What fails is found again in the record, and retried. */
export class Chores {
  readonly #running = new Map<string, Promise<void>>();
  readonly #closing = new AbortController();
  readonly #log: Logger;

  constructor(log: Logger) {
    this.#log = log;
  }

  get signal(): AbortSignal {
    return this.#closing.signal;
  }

  start(key: string, work: () => Promise<unknown>): void {
    if (this.signal.aborted || this.#running.has(key)) return;
    const running = Promise.resolve()
      .then(work)
      .then(
        () => {},
        (error: unknown) => this.#report(key, error),
      )
      .finally(() => this.#running.delete(key));
    this.#running.set(key, running);
  }

  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.idle();
  }

  #report(chore: string, error: unknown): void {
    // The ledger reports its own failures.
    if (this.signal.aborted || (error instanceof Refusal && error.code === 'storage_failed')) return;
    this.#log.error({ err: error, chore }, 'background work failed');
  }
}
