import { requireLiveRun } from '../../../shared/record/decide/admit.ts';
import { operationIdOf, find } from '../../../shared/record/state.ts';
import type { Operation } from '../../../shared/record/state.ts';
import type { RunId } from '../api/authenticate.ts';
import type { Ledger } from '../ledger/ledger.ts';

export interface Transfer {
  run: RunId;
  cut: AbortController;
  admitted: boolean;
}

/**
 * Calls that are passing through the gateway. Each is cut when its run may no longer work. That happens as
 * a stop is committed and before it is answered, so none is open under a stop that this replica has
 * acknowledged. Other replicas cut theirs as they hear of it.
 */
export class Transfers {
  readonly #byOperation = new Map<string, Set<Transfer>>();

  constructor(ledger: Ledger) {
    // A replica that has lost the shared database would not hear of a stop.
    ledger.on('failed', () => {
      if (!ledger.store.sharing) return;
      for (const open of this.#byOperation.values())
        for (const { cut } of open) cut.abort(new Error('the database failed'));
    });
    ledger.on('committed', (changes) => {
      for (const operation of changes.keys()) this.#cutRefused(operation);
    });
  }

  /** Call it before asking for admission, so that no stop can fall between the two. */
  open(run: RunId): Transfer {
    const transfer = { run, cut: new AbortController(), admitted: false };
    const operationId = operationIdOf(run.nodeId);
    this.#byOperation.set(
      operationId,
      (this.#byOperation.get(operationId) ?? new Set<Transfer>()).add(transfer),
    );
    return transfer;
  }

  close(transfer: Transfer): void {
    const operationId = operationIdOf(transfer.run.nodeId);
    const open = this.#byOperation.get(operationId);
    open?.delete(transfer);
    if (open?.size === 0) this.#byOperation.delete(operationId);
  }

  #cutRefused(operation: Operation): void {
    for (const { run, cut } of this.#byOperation.get(operation.id) ?? []) {
      try {
        requireLiveRun(find(operation.nodes, run.nodeId), run.runId);
      } catch (refusal) {
        cut.abort(refusal);
      }
    }
  }
}
