import type { Approval, OutboxRow } from '../../shared/console/rows.ts';
import { isUnsent } from '../../shared/console/wording.ts';
import type { Overview } from '../store/overview.ts';
import { firstLine } from '../ui/clip.ts';

export interface Queue {
  /** Oldest first. */
  waiting: Approval[];
  unsent: OutboxRow[];
  /** Latest first. */
  settled: Approval[];
  /** This device's latest decision on each request, unless it was withdrawn. */
  decisions: ReadonlyMap<string, OutboxRow>;
}

/** The decision is on its way or has arrived, so the request must not be offered again. */
export function stands(decision: OutboxRow | undefined): boolean {
  return decision !== undefined && (isUnsent(decision) || decision.state === 'delivered');
}

export function queueOf(approvals: Overview['approvals'], outbox: Overview['outbox']): Queue {
  const decisions = new Map<string, OutboxRow>();
  for (const row of [...outbox.values()].sort((one, other) => one.createdAt - other.createdAt)) {
    if (!('requestId' in row.action) || row.state === 'withdrawn') continue;
    if (!stands(decisions.get(row.action.requestId))) decisions.set(row.action.requestId, row);
  }
  const waiting: Approval[] = [];
  const settled: Approval[] = [];
  for (const approval of approvals.values()) {
    const decision = decisions.get(approval.id);
    if (decision && isUnsent(decision)) continue;
    (approval.state === 'waiting' && !stands(decision) ? waiting : settled).push(approval);
  }
  const settledAt = (approval: Approval): number => approval.decision?.at ?? approval.askedAt;
  return {
    waiting: waiting.sort((one, other) => one.askedAt - other.askedAt || one.id.localeCompare(other.id)),
    unsent: [...decisions.values()].filter(isUnsent),
    settled: settled.sort((one, other) => settledAt(other) - settledAt(one)),
    decisions,
  };
}

/** The first line of the question. */
export function headline({ proposal, question }: Approval): string {
  return firstLine(question) || (proposal?.action ?? 'A request with no text');
}
