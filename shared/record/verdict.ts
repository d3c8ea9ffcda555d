import type { Counts } from './counts.ts';
import type { Verdict } from './facts.ts';

export type Containment = Extract<Verdict, 'stopping' | 'contained' | 'reconciled'>;

export function unconfirmedNodes(counts: Counts): number {
  return counts.nodes - counts.confirmed - counts.attested;
}

export function usableCredentials(counts: Counts): number {
  return counts.credentialsLive + counts.credentialsExpiring + counts.credentialsUnmanaged;
}

/** The verdict on work that is under a stop. With nothing to reconcile, `contained` is final. */
export function containmentOf(stopped: Counts): Containment {
  const inFlight = stopped.effectsStarted + stopped.effectsUnknown;
  if (unconfirmedNodes(stopped) + usableCredentials(stopped) + inFlight > 0) return 'stopping';
  const reconciled = stopped.effectsDone > 0 && stopped.effectsReconciled === stopped.effectsDone;
  return reconciled ? 'reconciled' : 'contained';
}

export function isSettled(active: Counts): boolean {
  const pending = active.effectsAwaiting + active.effectsQueued;
  return active.unsettled + pending + active.effectsStarted + active.effectsUnknown === 0;
}

/** The verdict on a tree, from the part that is under a stop and the part that is not. */
export function verdictOf(active: Counts, stopped: Counts, held: boolean): Verdict {
  if (!isSettled(active)) return held ? 'held' : 'running';
  if (stopped.nodes === 0) return 'finished';
  // A stop on a part says nothing of the credentials that the rest still holds.
  return usableCredentials(active) > 0 ? 'stopping' : containmentOf(stopped);
}
