import { EventEmitter } from 'node:events';
import type { Operation, OutboxRow, OutboxState, Verdict } from '../../../shared/console/rows.ts';
import { isRestraint, isUnsent } from '../../../shared/console/wording.ts';
import type { Sql } from '../../platform/sql.ts';
import type { Delivery, Outcome } from '../sources/source.ts';

export const LAPSE_MS = 24 * 3600 * 1000;

/** What an action is aimed at, as the cache had it. The row can be sent after the cache has gone. */
export interface Target extends Pick<Delivery, 'approval' | 'nodes'> {
  /** The request, node, effect or agent. Actions on one target keep their order. */
  id: string;
  /** For a decision: the targets on which a stop or a quarantine would cover it. */
  coveredBy: string[];
}

export interface Draft extends Omit<OutboxRow, 'kind' | 'attempts' | 'createdAt' | 'updatedAt'> {
  target: Target;
}

interface Entry {
  row: OutboxRow;
  target: Target;
  inDoubt: boolean;
}

/** Every operator action, and the rules for its states. No row is ever deleted. */
export class Outbox extends EventEmitter<{ changed: [OutboxRow] }> {
  readonly sql: Sql;
  readonly #now: () => number;

  constructor(sql: Sql, now: () => number = Date.now) {
    super();
    this.setMaxListeners(0);
    this.sql = sql;
    this.#now = now;
  }

  row(id: string): OutboxRow | undefined {
    return this.#rows('id = ?', id)[0];
  }

  known(id: string): OutboxRow {
    const row = this.row(id);
    if (!row) throw new Error(`The outbox has no row ${id}.`);
    return row;
  }

  all(): OutboxRow[] {
    return this.#rows('true');
  }

  unsent(): OutboxRow[] {
    return this.#rows(`state IN ('queued', 'sending')`);
  }

  /** An action's row, then those that carry the same stop to other sources. */
  group(id: string): OutboxRow[] {
    return this.#rows('id = ? OR id BETWEEN ? AND ?', id, `${id}/`, `${id}0`);
  }

  /** The decision that this device has made on a request, unless it came to nothing. */
  decisionOn(requestId: string): OutboxRow | undefined {
    return this.#rows(`target_id = ? AND +state IN ('queued', 'sending', 'delivered')`, requestId)[0];
  }

  /** What to show for a node that the cache has under no stop, given the stops on it or above it. */
  verdictOver(path: string[], cached: Verdict): Verdict {
    const states = path
      .flatMap((id) => this.#rows(`target_id = ? AND kind = 'stop'`, id))
      .map((row) => row.state);
    if (states.includes('delivered')) return 'stopping';
    return states.some((state) => isUnsent({ state }) || state === 'uncertain') ? 'stop-queued' : cached;
  }

  withStops(operation: Operation): Operation {
    if (operation.stop?.nodeId === operation.id) return operation;
    return { ...operation, verdict: this.verdictOver([operation.id], operation.verdict) };
  }

  add(drafts: Draft[]): void {
    this.sql.transaction(() => {
      for (const draft of drafts) this.#insert(draft);
    });
  }

  withdraw(id: string): OutboxRow {
    const row = this.known(id);
    if (row.state === 'withdrawn') return row;
    const [entry] = this.#entries(`id = ? AND state = 'queued'`, id);
    if (!entry) throw new Error(`Only a queued action can be withdrawn. This one is ${row.state}.`);
    if (entry.inDoubt) throw new Error('An earlier attempt may have arrived, so this cannot be withdrawn.');
    return this.#save(entry, 'withdrawn', null);
  }

  /** The rows to try next. One that keeps failing moves behind the others. */
  due(sourceId: string, urgent: boolean, mostAttempts: number, limit: number): string[] {
    return this.sql.column(
      `SELECT id FROM outbox AS this WHERE state = 'queued' AND source_id = ? AND urgent = ? AND attempts <= ?
       AND NOT EXISTS (SELECT 1 FROM outbox WHERE target_id = this.target_id AND +seq < this.seq
                       AND +urgent = this.urgent AND +state IN ('queued', 'sending'))
       ORDER BY attempts, seq LIMIT ?`,
      sourceId,
      Number(urgent),
      mostAttempts,
      limit,
    );
  }

  /** Records that a row is about to leave. Returns nothing if it must not. */
  begin(id: string): Delivery | undefined {
    const entry = this.#entries(`id = ? AND state = 'queued'`, id)[0];
    if (!entry || this.#retire(entry)) return undefined;
    const row = this.#save(
      { ...entry, row: { ...entry.row, attempts: entry.row.attempts + 1 } },
      'sending',
      null,
    );
    return { row, inDoubt: entry.inDoubt, approval: entry.target.approval, nodes: entry.target.nodes };
  }

  /** `lost`: the attempt may have arrived. */
  end(id: string, { state, detail }: Outcome, lost: boolean): void {
    this.sql.transaction(() => {
      for (const before of this.#entries(`id = ? AND state = 'sending'`, id)) {
        const entry = { ...before, inDoubt: before.inDoubt || lost };
        if (state !== 'queued' || !this.#retire(entry)) this.#save(entry, state, detail ?? null);
      }
    });
  }

  /** After a crash, whether a row that was being sent arrived is for its source to find out. */
  recover(sourceId: string): void {
    const detail = 'The console stopped while sending this, so it may have arrived.';
    for (const { id } of this.#rows(`state = 'sending' AND source_id = ?`, sourceId))
      this.end(id, { state: 'queued', detail }, true);
  }

  /** Ends a source's unsent rows. */
  abandon(sourceId: string, state: 'withdrawn' | 'stale', detail: string): void {
    this.sql.transaction(() => {
      for (const entry of this.#entries(`state IN ('queued', 'sending') AND source_id = ?`, sourceId)) {
        const mayStand = state === 'withdrawn' && (entry.inDoubt || entry.row.state === 'sending');
        this.#save(entry, mayStand ? 'uncertain' : state, detail);
      }
    });
  }

  #insert({ target, ...draft }: Draft): void {
    const now = this.#now();
    const { kind } = draft.action;
    const row: OutboxRow = { ...draft, kind, attempts: 0, createdAt: now, updatedAt: now };
    const entry: Entry = { row, target, inDoubt: false };
    const earlier = target.approval && this.decisionOn(target.id);
    this.sql.run(
      `INSERT INTO outbox VALUES (NULL, 0, ?, ?, ?, '', 0, ?, 0, 0, ?, '', ?)`,
      row.id,
      row.sourceId,
      kind,
      Number(isRestraint(kind)),
      target.id,
      JSON.stringify(target),
    );
    if (earlier) {
      this.#save(
        entry,
        'stale',
        `This device already has a decision on it: ${earlier.kind}, ${earlier.state}.`,
      );
    } else if (row.state !== 'queued' || !this.#retire(entry)) this.#save(entry, row.state, row.detail);
    if (kind !== 'stop' && kind !== 'quarantine') return;
    for (const waiting of this.#entries(`state = 'queued' AND kind IN ('approve', 'reply')`)) {
      if (waiting.target.coveredBy.includes(target.id)) this.#retire(waiting);
    }
  }

  /** Ends an approval or a reply that a stop or time has overtaken. Returns whether it did. */
  #retire(entry: Entry): boolean {
    const { row, target, inDoubt } = entry;
    if (row.kind !== 'approve' && row.kind !== 'reply') return false;
    // A quarantine can be lifted at the authority, so once delivered it is for the authority to enforce.
    const restraints = `target_id IN (SELECT value FROM json_each(?)) AND kind IN ('stop', 'quarantine')
      AND (+state IN ('queued', 'sending', 'uncertain') OR (+state = 'delivered' AND kind = 'stop'))`;
    const stopped = this.#rows(restraints, JSON.stringify(target.coveredBy)).length > 0;
    if (!stopped && this.#now() - row.createdAt <= LAPSE_MS) return false;
    const why = stopped ? 'A stop on this device covers it.' : 'It was not sent within 24 hours.';
    if (inDoubt) this.#save(entry, 'uncertain', `${why} An earlier attempt may have arrived.`);
    else this.#save(entry, stopped ? 'superseded' : 'lapsed', why);
    return true;
  }

  #save(entry: Entry, state: OutboxState, detail: string | null): OutboxRow {
    const row = { ...entry.row, state, detail, updatedAt: this.#now() };
    const open = isUnsent(row) || state === 'uncertain';
    this.sql.run(
      `UPDATE outbox SET rev = (SELECT max(rev) + 1 FROM outbox), state = ?, open = ?, attempts = ?,
       in_doubt = ?, row = ? WHERE id = ?`,
      state,
      Number(open),
      row.attempts,
      Number(entry.inDoubt),
      JSON.stringify(row),
      row.id,
    );
    this.emit('changed', row);
    return row;
  }

  #rows(where: string, ...values: unknown[]): OutboxRow[] {
    return this.sql.documents(`SELECT row FROM outbox WHERE ${where} ORDER BY seq`, ...values);
  }

  #entries(where: string, ...values: unknown[]): Entry[] {
    type Stored = { row: string; target: string; in_doubt: number };
    return this.sql
      .all<Stored>(`SELECT row, target, in_doubt FROM outbox WHERE ${where}`, ...values)
      .map((stored) => ({
        row: JSON.parse(stored.row) as OutboxRow,
        target: JSON.parse(stored.target) as Target,
        inDoubt: stored.in_doubt === 1,
      }));
  }
}
