import { apply, createOperation } from '../../../shared/record/apply/index.ts';
import { armDeadlines } from '../../../shared/record/deadlines.ts';
import { verdictOn } from '../../../shared/record/derive.ts';
import type { Opened, OperationEvent } from '../../../shared/record/events.ts';
import { Refusal } from '../../../shared/record/refusal.ts';
import type { Change, Operation } from '../../../shared/record/state.ts';
import { Directory, DIRECTORY_STREAM } from '../directory.ts';
import type { DirectoryEvent } from '../directory.ts';
import type { Store, StoredEntry } from '../store/store.ts';
import { BEFORE_FIRST_ENTRY, readEntry } from './stream.ts';
import type { Stream } from './stream.ts';

const IDLE_BEFORE_EVICTION_MS = 60_000;

export interface Resident extends Stream<Operation> {
  usedAt: number;
}

/** The operations that are in memory: all with open work, and settled ones that were used lately. */
export class Memory {
  readonly residents = new Map<string, Resident>();
  directory: Stream<Directory> = { id: DIRECTORY_STREAM, state: new Directory(), head: BEFORE_FIRST_ENTRY };
  readonly #loading = new Map<string, Promise<void>>();
  readonly #store: Store;
  readonly #clock: () => number;

  constructor(store: Store, clock: () => number) {
    this.#store = store;
    this.#clock = clock;
  }

  get(id: string): Resident {
    const resident = this.residents.get(id);
    if (!resident) throw new Refusal('not_found', `No operation has the id ${id}.`);
    resident.usedAt = this.#clock();
    return resident;
  }

  /** Leaves an operation that the store does not have for `get` to refuse. */
  async load(id: string): Promise<void> {
    if (id === DIRECTORY_STREAM || this.residents.has(id)) return;
    const loading = this.#loading.get(id) ?? this.reload(id).finally(() => this.#loading.delete(id));
    this.#loading.set(id, loading);
    await loading;
  }

  /** Replaces what is in memory with what is stored. Leases carry over, so that none is renewed by this. */
  async reload(id: string): Promise<void> {
    const entries = await this.#store.read(id);
    const head = entries.at(-1) ?? BEFORE_FIRST_ENTRY;
    if (id === DIRECTORY_STREAM) {
      this.directory = { id, state: replayDirectory(entries), head };
      return;
    }
    const state = replayOperation(entries);
    if (!state) return void this.residents.delete(id);
    armDeadlines(state, this.#clock(), this.residents.get(id)?.state);
    this.residents.set(id, { id, state, head, usedAt: this.#clock() });
  }

  evictIdle(): void {
    const usedBefore = this.#clock() - IDLE_BEFORE_EVICTION_MS;
    for (const { id, state, usedAt } of this.residents.values()) {
      if (usedAt < usedBefore && wakeAt(state) !== 0) this.residents.delete(id);
    }
  }
}

/** 0 while anything is open; then its expiry, which must still be logged; then never. */
export function wakeAt(operation: Operation): number | null {
  const { root, toSweep, toCancel, toRevoke, compensating } = operation;
  const verdict = verdictOn(root);
  const open = verdict === 'running' || verdict === 'held' || verdict === 'stopping';
  const chores = toSweep.size + toCancel.size + toRevoke.size + compensating.size;
  if (open || chores + root.active.credentialsExpiring > 0) return 0;
  return root.expired || root.stop ? null : root.expiresAt;
}

export function stamp(changes: Change[], position: number): void {
  for (const change of changes) {
    if (change.kind === 'subtree') change.node.subtreePosition = position;
    else change.position = position;
  }
}

function replayOperation(entries: StoredEntry[]): Operation | undefined {
  let operation: Operation | undefined;
  for (const entry of entries) {
    const { event, at } = readEntry(entry);
    if (operation) stamp(apply(operation, event as OperationEvent, at), entry.position);
    else {
      operation = createOperation(event as Opened, at);
      stamp([operation.root], entry.position);
    }
  }
  return operation;
}

function replayDirectory(entries: StoredEntry[]): Directory {
  const directory = new Directory();
  for (const { event, at } of entries.map(readEntry)) directory.apply(event as DirectoryEvent, at);
  return directory;
}
