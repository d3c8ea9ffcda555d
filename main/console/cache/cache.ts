import type { Approval, Effect, Operation, Source, TreeNode } from '../../../shared/console/rows.ts';
import type { Sql } from '../../platform/sql.ts';
import type { RowTable } from '../files.ts';

export interface Rows {
  operations: Operation;
  nodes: TreeNode;
  effects: Effect;
  approvals: Approval;
}

export type SourceStatus = Omit<Source, 'id' | 'name' | 'url' | 'kind'>;

/** Reads the cache. It needs no engine, so a reading command uses it directly. */
export class Cache {
  readonly sql: Sql;

  constructor(sql: Sql) {
    this.sql = sql;
  }

  row<Table extends RowTable>(table: Table, id: string): Rows[Table] | undefined {
    return this.#select(table, 'id = ?', id)[0];
  }

  all<Table extends RowTable>(table: Table): Rows[Table][] {
    return this.#select(table, 'true');
  }

  /** Waiting approvals, or unsettled effects. */
  open<Table extends RowTable>(table: Table): Rows[Table][] {
    return this.#select(table, 'open');
  }

  inOperation<Table extends RowTable>(table: Table, operationId: string): Rows[Table][] {
    return this.#select(table, 'operation_id = ?', operationId);
  }

  withTaskId<Table extends RowTable>(table: Table, taskId: string): Rows[Table][] {
    return this.#select(table, 'task_id = ?', taskId);
  }

  /** The requests that have this id, or whose node, effect or task has it. */
  approvalsNaming(id: string): Approval[] {
    return this.#select('approvals', `? IN (id, task_id, row ->> 'nodeId', row ->> 'effectId')`, id);
  }

  /** The ids of a node and of everything above it, as far as they are cached. */
  path(nodeId: string, operationId: string): string[] {
    const path = new Set([operationId]);
    for (
      let id: string | null | undefined = nodeId;
      id && !path.has(id);
      id = this.row('nodes', id)?.parentId
    ) {
      path.add(id);
    }
    return [...path];
  }

  taskIds(sourceId: string, operationId: string): string[] {
    const query =
      'SELECT task_id FROM reported WHERE source_id = ? AND id IN (SELECT id FROM nodes WHERE operation_id = ?)';
    // Only reported tasks can link into an operation, and an authority's tree may be vast.
    return this.row('operations', operationId)?.level === 'observed'
      ? this.sql.column(query, sourceId, operationId)
      : [];
  }

  cursor(sourceId: string): string | undefined {
    return this.sql.column('SELECT cursor FROM sources WHERE id = ? AND cursor NOT NULL', sourceId)[0];
  }

  /** As the last engine left it. */
  status(sourceId: string): SourceStatus {
    const query = 'SELECT status FROM sources WHERE id = ? AND status NOT NULL';
    return this.sql.documents<SourceStatus>(query, sourceId)[0] ?? neverSynced();
  }

  #select<Table extends RowTable>(table: Table, where: string, ...values: unknown[]): Rows[Table][] {
    return this.sql.documents(`SELECT row FROM ${table} WHERE ${where}`, ...values);
  }
}

function neverSynced(): SourceStatus {
  return {
    health: 'connecting',
    freshAt: null,
    downSince: null,
    problem: null,
    notice: null,
    remaining: 0,
    identity: null,
    can: [],
  };
}
