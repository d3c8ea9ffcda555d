import { setImmediate } from 'node:timers/promises';
import type { Operation } from '../../../shared/record/state.ts';
import { LAST_PAGE } from '../store/store.ts';
import type { SnapshotKey, Store, StoredEntry } from '../store/store.ts';
import { restoreOperation, restoreRow, SNAPSHOT_FORMAT, unpack } from './format.ts';
import type { LastPage, Rows, SavedRow } from './format.ts';

interface Usable extends LastPage {
  key: SnapshotKey;
  /** The last entry that went into it. */
  head: StoredEntry;
}

/** The latest snapshot, if it is in this format and of this very log. */
export async function usableSnapshot(store: Store, operationId: string): Promise<Usable | undefined> {
  const key = await store.latestSnapshot(operationId);
  const last = key && (await readPage<LastPage>(store, key, LAST_PAGE).catch(() => undefined));
  if (!key || last?.format !== SNAPSHOT_FORMAT) return undefined;
  const { length, hash } = last.operation.head;
  const [head] = await store.read(operationId, length - 1, 1);
  return head?.hash === hash ? { ...last, key, head } : undefined;
}

/**
 * The operation as a snapshot from before that time has it. The log is what counts, so a snapshot that is
 * damaged, or is replaced while it is being read, is the same as none.
 */
export async function loadSnapshot(
  store: Store,
  operationId: string,
  until: number,
): Promise<{ state: Operation; head: StoredEntry } | undefined> {
  const snapshot = await usableSnapshot(store, operationId);
  if (!snapshot || snapshot.head.at > until) return undefined;
  try {
    return { state: await readState(store, snapshot), head: snapshot.head };
  } catch {
    // So that another is saved. On a full disk even this fails, and the log must still be read.
    await store.dropSnapshots(operationId, snapshot.key.id, snapshot.key.id).catch(() => {});
    return undefined;
  }
}

async function readState(store: Store, { key, pages, operation }: Usable): Promise<Operation> {
  const rows: Rows = { nodes: new Map(), effects: new Map(), requests: new Map(), credentials: new Map() };
  for (let page = 0; page < pages; page++) {
    for (const row of await readPage<SavedRow[]>(store, key, page)) restoreRow(rows, row);
    await setImmediate();
  }
  return restoreOperation(operation, rows);
}

async function readPage<Page>(store: Store, key: SnapshotKey, page: number): Promise<Page> {
  const body = await store.snapshotPage(key, page);
  if (!body) throw new Error('The snapshot has been replaced.');
  return unpack(body) as Page;
}
