import type { Opened, OperationEvent } from '../events.ts';
import type { Change, Operation } from '../state.ts';
import { applyControl } from './controls.ts';
import { applyCredential } from './credentials.ts';
import { applyEffect } from './effects.ts';
import { applyWork, createNode } from './work.ts';

export function createOperation(event: Opened, at: number): Operation {
  const root = createNode(event, null, event.limits, at);
  return {
    id: root.id,
    root,
    owner: event.owner,
    leaseSeconds: event.leaseSeconds,
    compensates: event.compensates ?? null,
    updatedAt: at,
    nodes: new Map([[root.id, root]]),
    effects: new Map(),
    requests: new Map(),
    credentials: new Map(),
    holds: new Map(),
    agents: new Set([root.agent]),
    firstStop: null,
    toSweep: new Set(),
    toCancel: new Set(),
    toResume: new Set(),
    toRevoke: new Set(),
    compensating: new Set(),
    deadlines: null,
  };
}

/** Updates the state in place, since copying a large tree for each event would be quadratic. */
export function apply(operation: Operation, event: OperationEvent, at: number): Change[] {
  const changes = dispatch(operation, event, at);
  operation.updatedAt = at;
  for (const change of changes) if (change.kind === 'node' || change.kind === 'effect') change.updatedAt = at;
  return changes;
}

function dispatch(operation: Operation, event: OperationEvent, at: number): Change[] {
  switch (event.type) {
    case 'delegated':
    case 'run-opened':
    case 'task-bound':
    case 'run-returned':
    case 'lease-lapsed':
    case 'cancellation':
      return applyWork(operation, event, at);
    case 'effect-declared':
    case 'effect-started':
    case 'effect-ended':
    case 'effect-blocked':
    case 'effect-reconciled':
    case 'asked':
    case 'answered':
    case 'request-expired':
      return applyEffect(operation, event, at);
    case 'credential-issued':
    case 'credential-closed':
    case 'revocation-failed':
      return applyCredential(operation, event);
    default:
      return applyControl(operation, event, at);
  }
}
