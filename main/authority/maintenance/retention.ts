import { setImmediate } from 'node:timers/promises';
import type { Ledger } from '../ledger/ledger.ts';

const DAY_MS = 86_400_000;
const REPLY_DAYS = 30;
const FORGET_EVERY_MS = 1000;
const ERASE_EVERY_MS = 3_600_000;

/** Without a number of days, nothing is erased but old idempotency keys. */
export class Retention {
  readonly #ledger: Ledger;
  readonly #days: number | undefined;
  #forgotAt = -Infinity;
  #erasedAt = -Infinity;

  constructor(ledger: Ledger, days: number | undefined) {
    this.#ledger = ledger;
    this.#days = days;
  }

  async enforce(signal: AbortSignal): Promise<void> {
    const { store, clock } = this.#ledger;
    if (Math.abs(clock() - this.#forgotAt) < FORGET_EVERY_MS) return;
    this.#forgotAt = clock();
    await store.forgetRepliesBefore(clock() - REPLY_DAYS * DAY_MS);
    if (this.#days === undefined || Math.abs(clock() - this.#erasedAt) < ERASE_EVERY_MS) return;
    this.#erasedAt = clock();
    const before = clock() - this.#days * DAY_MS;
    await store.eraseJournalBefore(before);
    while (!signal.aborted && (await store.eraseClosedBefore(before)) > 0) await setImmediate();
  }
}
