import type { Batch } from '../sources/source.ts';
import type { Cache, SourceStatus } from './cache.ts';
import { Lineage } from './lineage.ts';
import { Observed } from './observed.ts';
import { RowStore } from './row-store.ts';

/** Commits what sources publish. */
export class CacheWriter {
  readonly rows: RowStore;
  readonly lineage: Lineage;
  readonly #cache: Cache;

  constructor(cache: Cache) {
    this.#cache = cache;
    this.rows = new RowStore(cache.sql);
    this.lineage = new Lineage(cache.sql);
  }

  /** The cursor commits with its rows, so a crash can neither skip rows nor keep half a batch. */
  commit(sourceId: string, batch: Batch): void {
    const own = <Row>(rows: Row[] = []): (Row & { sourceId: string })[] =>
      rows.map((row) => ({ ...row, sourceId }));
    const observed = new Observed(this.#cache, this.rows, this.lineage);
    this.#cache.sql.transaction(() => {
      if (batch.reset && this.#clear(sourceId)) observed.reviewAll();
      this.rows.put('operations', own(batch.operations));
      this.rows.put('approvals', own(batch.approvals));
      this.rows.put('effects', own(batch.effects));
      this.rows.put('nodes', own(batch.nodes));
      if (batch.nodes?.length)
        observed.review(this.lineage.idsOfTasks(batch.nodes.map((node) => node.taskId)));
      for (const task of batch.tasks ?? []) observed.take(sourceId, task);
      observed.write();
      if (batch.cursor !== undefined) this.#saveSource(sourceId, 'cursor', batch.cursor);
    });
  }

  saveStatus(sourceId: string, status: SourceStatus): void {
    this.#saveSource(sourceId, 'status', JSON.stringify(status));
  }

  #clear(sourceId: string): boolean {
    this.#cache.sql.run('DELETE FROM sources WHERE id = ?', sourceId);
    const hadTasks = this.lineage.clear(sourceId);
    return this.rows.clear(sourceId) || hadTasks;
  }

  #saveSource(sourceId: string, column: 'cursor' | 'status', value: string): void {
    this.#cache.sql.run(
      `INSERT INTO sources (id, ${column}) VALUES (?, ?) ON CONFLICT DO UPDATE SET ${column} = excluded.${column}`,
      sourceId,
      value,
    );
  }
}
