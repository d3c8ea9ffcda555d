import type { Statement } from 'better-sqlite3';
import { openSqlite } from '../../platform/sqlite.ts';
import type { Sqlite } from '../../platform/sqlite.ts';
import { batchesOf, migrations, placeholders, reading } from './sql.ts';
import type { Value } from './sql.ts';
import type { Commit, Store } from './store.ts';

export function openSqliteStore(file: string): Store {
  const database = openAlone(file);
  const statements = new Map<string, Statement<Value[]>>();
  const prepared = (sql: string): Statement<Value[]> => {
    const statement = statements.get(sql) ?? database.prepare<Value[]>(sql);
    statements.set(sql, statement);
    return statement;
  };
  const append = database.transaction((commit: Commit) => {
    for (const { before, after, rows } of batchesOf(commit)) {
      const statement = prepared(`${before} VALUES ${placeholders(rows[0] ?? [])} ${after}`);
      for (const row of rows) statement.run(...row);
    }
  });
  return {
    ...reading(async <Row>(sql: string, ...parameters: Value[]) => prepared(sql).all(...parameters) as Row[]),
    append: async (commit) => append(commit),
    close: async () => void database.close(),
  };
}

/** A second authority on the same file would answer checks from memory that had missed a stop. */
function openAlone(file: string): Sqlite {
  try {
    const database = openSqlite(file, {
      migrations: migrations('INTEGER', 'WITHOUT ROWID'),
      synchronous: 'FULL',
    });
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
