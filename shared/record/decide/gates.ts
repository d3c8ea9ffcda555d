import { overlaps } from '../scope.ts';

/** A rule at the authority: work in this scope needs a person's approval. */
export interface Gate {
  scope: string;
  deadlineSeconds?: number;
}

/** Overlap rather than cover, so that declaring `payments:*` does not slip past a gate on `payments:send`. */
export function gatesOn(gates: readonly Gate[], scope: string): Gate[] {
  return gates.filter((gate) => overlaps(gate.scope, scope));
}
