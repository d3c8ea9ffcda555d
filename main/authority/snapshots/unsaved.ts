import { ownerOf } from '../../../shared/record/state.ts';
import type { Change, Node, Operation } from '../../../shared/record/state.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { take } from '../take.ts';
import type { Row } from './format.ts';

/** The rows that have yet to be saved, each after those that it links to. */
export class Unsaved {
  readonly #ledger: Ledger;
  readonly #operation: Operation;
  /** Those that there were at the start. */
  readonly #first: Row[];
  readonly #changed = new Set<Row>();
  #changedSincePage = 0;

  constructor(ledger: Ledger, operation: Operation) {
    const { nodes, effects, requests, credentials } = operation;
    this.#first = [
      ...nodes.values(),
      ...effects.values(),
      ...requests.values(),
      ...credentials.values(),
    ].reverse();
    this.#ledger = ledger.on('committed', this.#note);
    this.#operation = operation;
  }

  get isEmpty(): boolean {
    return this.#first.length + this.#changed.size === 0;
  }

  /** More than `most` where commits would otherwise outrun the saving. */
  take(most: number): Row[] {
    const wanted = Math.max(most, 2 * this.#changedSincePage);
    this.#changedSincePage = 0;
    if (this.#first.length === 0) return take(this.#changed, wanted);
    const rows = this.#first.splice(-wanted).reverse();
    for (const row of rows) this.#changed.delete(row);
    return rows;
  }

  close(): void {
    this.#ledger.off('committed', this.#note);
  }

  readonly #note = (committed: Map<Operation, Change[]>): void => {
    const before = this.#changed.size;
    for (const change of committed.get(this.#operation) ?? []) {
      const owner = ownerOf(change);
      // The totals of every node above have changed too.
      for (let node: Node | null = owner; node; node = node.parent) this.#changed.add(node);
      for (const credential of owner.credentials) this.#changed.add(credential);
      if (change.kind !== 'subtree') this.#changed.add(change);
    }
    this.#changedSincePage += this.#changed.size - before;
  };
}
