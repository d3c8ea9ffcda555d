import { openSqlite } from '../../platform/sqlite.ts';
import type { Sqlite } from '../../platform/sqlite.ts';
import type { Commit, Store, StoredEntry } from './store.ts';

const MIGRATIONS = [
  `CREATE TABLE entries (
     position INTEGER PRIMARY KEY, stream TEXT NOT NULL, seq INTEGER NOT NULL,
     link TEXT NOT NULL, erasable TEXT, hash TEXT NOT NULL, UNIQUE (stream, seq)
   ) STRICT;
   CREATE TABLE operations (
     id TEXT PRIMARY KEY, position INTEGER NOT NULL, updated_at INTEGER NOT NULL, wake_at INTEGER
   ) STRICT, WITHOUT ROWID;
   CREATE INDEX operations_by_position ON operations (position);
   CREATE INDEX operations_by_wake ON operations (wake_at) WHERE wake_at IS NOT NULL;
   CREATE TABLE holders (
     agent TEXT NOT NULL, operation TEXT NOT NULL, PRIMARY KEY (agent, operation)
   ) STRICT, WITHOUT ROWID;
   CREATE TABLE lookups (
     kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key)
   ) STRICT, WITHOUT ROWID;`,
];

export function openSqliteStore(file: string): Store {
  const database = openAlone(file);
  const entries = (where: string) =>
    database.prepare<unknown[], StoredEntry>(`SELECT * FROM entries ${where}`);
  const column = (sql: string) => database.prepare<unknown[], string>(sql).pluck();
  const read = entries('WHERE stream = ? ORDER BY seq');
  const follow = entries('WHERE position > ? ORDER BY position LIMIT ?');
  const last = entries('ORDER BY position DESC LIMIT 1');
  const lookup = column('SELECT value FROM lookups WHERE kind = ? AND key = ?');
  const changedAfter = column('SELECT id FROM operations WHERE position > ? ORDER BY position DESC');
  const dueBy = column('SELECT id FROM operations WHERE wake_at <= ?');
  const heldBy = column(
    'SELECT id FROM holders JOIN operations ON id = operation WHERE agent = ? AND updated_at >= ?',
  );
  const append = prepareAppend(database);
  return {
    append: async (commit) => append(commit),
    read: async (stream) => read.all(stream),
    follow: async (after, limit) => follow.all(after, limit),
    last: async () => last.get(),
    lookup: async (kind, key) => lookup.get(kind, key),
    changedAfter: async (position) => changedAfter.all(position),
    dueBy: async (time) => dueBy.all(time),
    heldBy: async (agent, since) => heldBy.all(agent, since),
    close: async () => void database.close(),
  };
}

/** A second authority on the same file would answer checks from memory that had missed a stop. */
function openAlone(file: string): Sqlite {
  try {
    const database = openSqlite(file, { migrations: MIGRATIONS, synchronous: 'FULL' });
    database.pragma('locking_mode = EXCLUSIVE');
    database.exec('BEGIN EXCLUSIVE; COMMIT');
    return database;
  } catch (error) {
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    throw new Error(
      `Another authority is using ${file}. Stop it, or choose another folder with BELAY_HOME.`,
      {
        cause: error,
      },
    );
  }
}

function prepareAppend(database: Sqlite): (commit: Commit) => void {
  const addEntry = database.prepare('INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?)');
  const putListing = database.prepare('INSERT OR REPLACE INTO operations VALUES (?, ?, ?, ?)');
  const addHolder = database.prepare('INSERT OR IGNORE INTO holders VALUES (?, ?)');
  const putLookup = database.prepare('INSERT OR REPLACE INTO lookups VALUES (?, ?, ?)');
  const dropLookup = database.prepare('DELETE FROM lookups WHERE kind = ? AND key = ?');
  return database.transaction((commit: Commit) => {
    for (const { position, stream, seq, link, erasable, hash } of commit.entries) {
      addEntry.run(position, stream, seq, link, erasable, hash);
    }
    for (const { id, position, updatedAt, wakeAt } of commit.listings)
      putListing.run(id, position, updatedAt, wakeAt);
    for (const { agent, operationId } of commit.holders) addHolder.run(agent, operationId);
    for (const { kind, key, value } of commit.lookups) {
      if (value === null) dropLookup.run(kind, key);
      else putLookup.run(kind, key, value);
    }
  });
}
