import { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { hasDeadlineDue } from '../../../shared/record/deadlines.ts';
import { Refusal } from '../../../shared/record/refusal.ts';
import { operationIdOf } from '../../../shared/record/state.ts';
import type { Change, Operation } from '../../../shared/record/state.ts';
import { DIRECTORY_STREAM } from '../directory.ts';
import type { Directory } from '../directory.ts';
import type { Store } from '../store/store.ts';
import { Memory } from './memory.ts';
import { BEFORE_FIRST_ENTRY } from './stream.ts';
import { Transaction } from './transaction.ts';

/** Bounds how long a stop can wait behind the group that is being committed. */
const MAX_GROUP = 256;

/** An idempotency key, already bound to its caller, and a digest of the request that carried it. */
export interface Retry {
  key: string;
  requestDigest: string;
}

export interface Write<Result> {
  /** Ids in the operations that `run` will look at. */
  needs: string[];
  /** Goes ahead of every other waiting write. */
  urgent?: boolean;
  retry?: Retry;
  /** Refuses before it appends. The result is stored with an idempotency key, so it holds no secret. */
  run(transaction: Transaction): Result;
  /** Runs in place of `run` when the key has been seen. It may refuse. */
  recheck?(transaction: Transaction, result: Result): void;
}

interface StoredReply {
  requestDigest: string;
  result: unknown;
  /** What the write appended to, which a recheck will need in memory. */
  streams: string[];
}

interface Waiting extends Omit<PromiseWithResolvers<unknown>, 'promise'> {
  write: Write<unknown>;
  storedReply?: StoredReply;
}

interface LedgerEvents {
  committed: [changes: Map<Operation, Change[]>];
  /** A commit failed and memory was reloaded. Anything that was held from it before is void. */
  failed: [error: unknown];
}

/** Puts writes in order, commits them in groups, and lets nobody see one before it is durable. */
export class Ledger extends EventEmitter<LedgerEvents> {
  readonly store: Store;
  readonly clock: () => number;
  /** The last committed entry. */
  head: { position: number; hash: string } = BEFORE_FIRST_ENTRY;
  readonly #memory: Memory;
  readonly #urgent: Waiting[] = [];
  readonly #ordinary: Waiting[] = [];
  #draining: Promise<void> | null = null;
  #committing: Promise<void> | null = null;
  #closed = false;

  private constructor(store: Store, clock: () => number) {
    super();
    this.setMaxListeners(0);
    this.store = store;
    this.clock = clock;
    this.#memory = new Memory(store, clock);
  }

  static async open(store: Store, clock: () => number): Promise<Ledger> {
    const ledger = new Ledger(store, clock);
    ledger.head = (await store.last()) ?? BEFORE_FIRST_ENTRY;
    await ledger.#memory.reload(DIRECTORY_STREAM);
    await ledger.wake();
    return ledger;
  }

  get directory(): Directory {
    return this.#memory.directory.state;
  }

  /** Every operation with open work, and some settled ones. */
  *operations(): Generator<Operation> {
    for (const resident of this.#memory.residents.values()) yield resident.state;
  }

  /** The operation that an id belongs to, if it is in memory. */
  resident(id: string): Operation | undefined {
    return this.#memory.residents.get(operationIdOf(id))?.state;
  }

  write<Result>(write: Write<Result>): Promise<Result> {
    if (this.#closed) return Promise.reject(new Refusal('storage_failed', 'The authority is shutting down.'));
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    (write.urgent ? this.#urgent : this.#ordinary).push({ write, resolve, reject });
    this.#draining ??= this.#drain();
    return promise as Promise<Result>;
  }

  /** Calls `look` at a moment when memory holds nothing but committed events. */
  async look<Result>(look: () => Result): Promise<Result> {
    while (this.#committing) await this.#committing;
    return look();
  }

  async read<Result>(id: string, read: (operation: Operation) => Result): Promise<Result> {
    const operationId = operationIdOf(id);
    if (!this.#memory.residents.has(operationId)) await this.#memory.load(operationId);
    while (this.#committing) await this.#committing;
    return read(this.#memory.get(operationId).state);
  }

  /** A read that lets work go ahead. It waits for a commit only when a deadline must be logged first. */
  admit<Result>(id: string, admit: (operation: Operation) => Result): Promise<Result> {
    return this.read(id, (operation) =>
      hasDeadlineDue(operation, this.clock())
        ? this.write({ needs: [id], run: (transaction) => admit(transaction.operation(id)) })
        : admit(operation),
    ) as Promise<Result>;
  }

  /** Logs what the clock has brought. */
  async tick(): Promise<void> {
    const due = [...this.operations()].filter((operation) => hasDeadlineDue(operation, this.clock()));
    await Promise.all(
      due.map(({ id }) => this.write({ needs: [id], run: (each) => void each.operation(id) })),
    );
  }

  /** Brings into memory what needs attention, and lets go of what does not. */
  async wake(): Promise<void> {
    for (const id of await this.store.dueBy(this.clock())) await this.#memory.load(id);
    if (!this.#draining) this.#memory.evictIdle();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#draining;
    await this.store.close();
  }

  async #drain(): Promise<void> {
    do {
      // Requests that arrive in the same turn of the event loop share one commit.
      await setImmediate();
      const group = [...this.#urgent.splice(0, MAX_GROUP), ...this.#ordinary.splice(0, MAX_GROUP)];
      try {
        await this.#prepare(group);
      } catch (error) {
        for (const { reject } of group) reject(error);
        continue;
      }
      await this.#commit(group);
    } while (this.#urgent.length + this.#ordinary.length > 0);
    this.#draining = null;
  }

  async #prepare(group: Waiting[]): Promise<void> {
    for (const waiting of group) {
      const { needs, retry } = waiting.write;
      const stored = retry && (await this.store.lookup('reply', retry.key));
      waiting.storedReply = stored ? (JSON.parse(stored) as StoredReply) : undefined;
      for (const id of [...needs, ...(waiting.storedReply?.streams ?? [])].map(operationIdOf)) {
        if (!this.#memory.residents.has(id)) await this.#memory.load(id);
      }
    }
  }

  async #commit(group: Waiting[]): Promise<void> {
    const transaction = new Transaction(this.#memory, this.head.position, this.clock());
    const { promise, resolve: unblock } = Promise.withResolvers<void>();
    this.#committing = promise;
    let answers: (() => void)[];
    try {
      answers = group.map((waiting) => answer(transaction, waiting));
      const commit = transaction.toCommit();
      if (commit.entries.length + commit.lookups.length > 0) await this.store.append(commit);
      this.head = transaction.entries.at(-1) ?? this.head;
      answers.unshift(() => transaction.entries.length > 0 && this.emit('committed', transaction.changes));
    } catch (error) {
      await this.#rollBack(transaction);
      const refusal = new Refusal('storage_failed', `Nothing was recorded: ${(error as Error).message}.`);
      answers = [
        () => this.emit('failed', error),
        ...group.map(
          ({ reject }) =>
            () =>
              reject(refusal),
        ),
      ];
    }
    this.#committing = null;
    unblock();
    for (const give of answers) give();
  }

  /** If even this fails, the process ends: memory can no longer be trusted. */
  async #rollBack(transaction: Transaction): Promise<void> {
    for (const id of new Set(transaction.entries.map(({ stream }) => stream))) await this.#memory.reload(id);
    this.head = (await this.store.last()) ?? BEFORE_FIRST_ENTRY;
  }
}

/** Runs one write, and returns how to answer it once its group is durable. */
function answer(transaction: Transaction, waiting: Waiting): () => void {
  const logged = transaction.entries.length;
  try {
    const result = runOnce(transaction, waiting);
    return () => waiting.resolve(result);
  } catch (error) {
    // A fault half way through a write has left memory in a state that no log describes.
    if (!(error instanceof Refusal) && transaction.entries.length > logged) throw error;
    return () => waiting.reject(error);
  }
}

function runOnce(transaction: Transaction, { write, storedReply }: Waiting): unknown {
  const { retry } = write;
  if (!retry) return write.run(transaction);
  const inThisGroup = transaction.pending('reply', retry.key);
  const known = inThisGroup ? (JSON.parse(inThisGroup) as StoredReply) : storedReply;
  if (!known) {
    const logged = transaction.entries.length;
    const result = write.run(transaction);
    const streams = write.recheck
      ? [...new Set(transaction.entries.slice(logged).map(({ stream }) => stream))]
      : [];
    const reply: StoredReply = { requestDigest: retry.requestDigest, result, streams };
    transaction.put('reply', retry.key, JSON.stringify(reply));
    return result;
  }
  const { requestDigest, result } = known;
  if (requestDigest !== retry.requestDigest) {
    throw new Refusal('idempotency_conflict', 'This Idempotency-Key was used for a different request.');
  }
  write.recheck?.(transaction, result);
  return result;
}
