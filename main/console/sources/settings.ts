import type { Json, Source } from '../../../shared/console/rows.ts';
import type { SecretPlace } from '../../platform/secrets.ts';
import type { Sql } from '../../platform/sql.ts';
import type { Probe, SourceMemory } from './source.ts';

export interface SourceConfig extends Omit<Probe, 'secrets'> {
  id: string;
  kind: Source['kind'];
  secretsIn: SecretPlace | null;
}

/** The list of sources and what each remembers. They are the user's data, so they live beside the outbox. */
export class Settings {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  sources(): SourceConfig[] {
    return this.#sql.documents('SELECT config FROM sources ORDER BY rowid');
  }

  save(config: SourceConfig): void {
    const upsert = 'INSERT INTO sources VALUES (?, ?) ON CONFLICT DO UPDATE SET config = excluded.config';
    this.#sql.run(upsert, config.id, JSON.stringify(config));
  }

  remove(id: string): void {
    this.#sql.run('DELETE FROM sources WHERE id = ?', id);
    this.#sql.run('DELETE FROM memory WHERE owner = ?', id);
  }

  memory(owner: string): SourceMemory {
    const sql = this.#sql;
    return {
      get: (key) =>
        sql.documents<Json>('SELECT value FROM memory WHERE owner = ? AND key = ?', owner, key)[0],
      set: (key, value) =>
        void sql.run('REPLACE INTO memory VALUES (?, ?, ?)', owner, key, JSON.stringify(value)),
      delete: (key) => void sql.run('DELETE FROM memory WHERE owner = ? AND key = ?', owner, key),
      keys: (prefix) =>
        sql.column(
          'SELECT key FROM memory WHERE owner = ? AND key BETWEEN ? AND ?',
          owner,
          prefix,
          `${prefix}\u{10ffff}`,
        ),
    };
  }
}
