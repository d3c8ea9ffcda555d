import { setImmediate } from 'node:timers/promises';
import type { Operation } from '../../../shared/record/state.ts';
import { randomId } from '../ids.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { wakeAt } from '../ledger/memory.ts';
import { LAST_PAGE } from '../store/store.ts';
import { pack, saveOperation, saveRow, SNAPSHOT_FORMAT } from './format.ts';
import { usableSnapshot } from './load.ts';
import { Unsaved } from './unsaved.ts';

export interface Pace {
  /** Fewer are replayed in no time. */
  afterEntries: number;
  /** A few milliseconds' work, which is what a stop may have to wait behind. */
  rowsPerPage: number;
}

const USUAL_PACE: Pace = { afterEntries: 10_000, rowsPerPage: 250 };
/** Keeps the cost of saving, and the replay that is left after a start, in proportion to the state. */
const ENTRIES_PER_ROW = 1.5;
const LENGTH_DIGITS = 16;

/** Saves the state of operations with long logs, so that a start need not replay them whole. */
export class Snapshots {
  readonly #ledger: Ledger;
  readonly #pace: Pace;
  /** The length of its log at the last try, so that one that fails is not repeated at once. */
  readonly #triedAt = new WeakMap<Operation, number>();

  constructor(ledger: Ledger, pace = USUAL_PACE) {
    this.#ledger = ledger;
    this.#pace = pace;
  }

  async saveDue(signal: AbortSignal): Promise<void> {
    for (const operation of [...this.#ledger.operations()].filter((each) => this.#isDue(each))) {
      // An earlier process or another replica may have saved one.
      const latest = await usableSnapshot(this.#ledger.store, operation.id);
      this.#triedAt.set(operation, latest ? Number(latest.key.id.slice(0, LENGTH_DIGITS)) : 0);
      if (!this.#isDue(operation)) continue;
      this.#triedAt.set(operation, operation.head.length);
      await this.#save(operation, signal);
    }
  }

  /** Only with open work, since retention may be erasing a closed one. */
  #isDue(operation: Operation): boolean {
    const { head, nodes, effects, requests, credentials } = operation;
    const rows = nodes.size + effects.size + requests.size + credentials.size;
    const unsaved = head.length - (this.#triedAt.get(operation) ?? 0);
    return unsaved >= Math.max(this.#pace.afterEntries, rows * ENTRIES_PER_ROW) && wakeAt(operation) === 0;
  }

  /** A page at a time, while commits go on. A row that changes is saved again, until none is left over. */
  async #save(operation: Operation, signal: AbortSignal): Promise<void> {
    const ledger = this.#ledger;
    // So that ids sort by when they were begun.
    const id = String(operation.head.length).padStart(LENGTH_DIGITS, '0') + randomId();
    const key = { operationId: operation.id, id };
    const unsaved = await ledger.look(() => new Unsaved(ledger, operation));
    try {
      for (let page = 0; !signal.aborted; page++) {
        const { rows, last } = await ledger.look(() => ({
          rows: pack(unsaved.take(this.#pace.rowsPerPage).map(saveRow)),
          last:
            unsaved.isEmpty &&
            pack({ format: SNAPSHOT_FORMAT, pages: page + 1, operation: saveOperation(operation) }),
        }));
        // After a failed commit, it may hold events that were never stored.
        if (ledger.resident(operation.id) !== operation) return;
        await ledger.store.putSnapshotPage(key, page, rows);
        if (last) {
          await ledger.store.putSnapshotPage(key, LAST_PAGE, last);
          return await ledger.store.dropSnapshotsBefore(key);
        }
        await setImmediate();
      }
    } finally {
      unsaved.close();
    }
  }
}
