import { hasEnded, isPending } from '../record/facts.ts';
import type { Action } from './actions.ts';
import type { Approval, Effect, Operation, Source, TreeNode } from './rows.ts';

/** An action with its target, before the person has given a reason. */
export type Offer =
  | { kind: 'stop' | 'hold' | 'attest'; nodeId: string }
  | { kind: 'release'; nodeId: string; holdId: string }
  | { kind: 'quarantine'; sourceId: string; agent: string }
  | { kind: 'block' | 'resolve' | 'accept' | 'compensate'; effectId: string };

/** The answers that a console can give. */
export type DecisionKind = Extract<Action, { requestId: string }>['kind'];
const DECISION_KINDS: DecisionKind[] = ['approve', 'reject', 'reply'];

type Taker = Pick<Source, 'can'> | undefined;

function takenBy(source: Taker, offers: Offer[]): Offer[] {
  return offers.filter((offer) => source?.can.includes(offer.kind));
}

export function hasCeased(node: Pick<TreeNode, 'cessation'>): boolean {
  return node.cessation === 'confirmed' || node.cessation === 'attested';
}

export function hasUsableCredentials({ credentials }: Pick<TreeNode, 'credentials'>): boolean {
  return credentials === 'live' || credentials === 'expiring' || credentials === 'unmanaged';
}

/** A task on a plain server that a cancel request could still end. */
export function canBeCancelled(node: TreeNode): boolean {
  return node.level === 'observed' && !hasEnded(node.state);
}

/** It happened, and nobody has accepted it or undone it yet. */
export function needsReconciling(effect: Effect): boolean {
  const state = effect.reconciliation?.state;
  return effect.state === 'done' && (state === undefined || state === 'compensation-failed');
}

function holdOrRelease(nodeId: string, operation: Operation): Offer {
  const hold = operation.holds.find((each) => each.nodeId === nodeId);
  return hold ? { kind: 'release', nodeId, holdId: hold.id } : { kind: 'hold', nodeId };
}

/** From the summary alone, so that a stop never waits for the tree. */
export function operationOffers(operation: Operation, source: Taker): Offer[] {
  if (operation.verdict === 'stop-queued' || operation.active.nodes === 0) return [];
  const stop: Offer = { kind: 'stop', nodeId: operation.id };
  const live = operation.verdict === 'running' || operation.verdict === 'held';
  return takenBy(source, live ? [holdOrRelease(operation.id, operation), stop] : [stop]);
}

/** What can still be done about a task that is under a stop. */
export function containmentOffers(node: TreeNode, source: Taker): Offer[] {
  if (node.stoppedAt === undefined) return [];
  const offers: Offer[] = [];
  // An authority retries a cancel by itself. A plain server is asked only when a person says so.
  if (canBeCancelled(node)) offers.push({ kind: 'stop', nodeId: node.id });
  if (!hasCeased(node) || hasUsableCredentials(node)) offers.push({ kind: 'attest', nodeId: node.id });
  return takenBy(source, offers);
}

/** A finished task can still be stopped, because its queued effects and its children outlive it. */
export function nodeOffers(node: TreeNode, operation: Operation, source: Taker): Offer[] {
  const quarantine: Offer = { kind: 'quarantine', sourceId: node.sourceId, agent: node.agent };
  if (node.stoppedAt !== undefined || operation.verdict === 'stop-queued')
    return takenBy(source, [quarantine]);
  return takenBy(source, [holdOrRelease(node.id, operation), { kind: 'stop', nodeId: node.id }, quarantine]);
}

export function effectOffers(effect: Effect, underStop: boolean, source: Taker): Offer[] {
  const effectId = effect.id;
  if (isPending(effect.state)) return takenBy(source, [{ kind: 'block', effectId }]);
  if (effect.state === 'unknown') return takenBy(source, [{ kind: 'resolve', effectId }]);
  if (!underStop || !needsReconciling(effect)) return [];
  const compensate: Offer[] = effect.compensation ? [{ kind: 'compensate', effectId }] : [];
  return takenBy(source, [...compensate, { kind: 'accept', effectId }]);
}

export function availableAnswers(approval: Approval, source: Taker): DecisionKind[] {
  if (approval.state !== 'waiting') return [];
  return DECISION_KINDS.filter((kind) => approval.answers.includes(kind) && source?.can.includes(kind));
}
