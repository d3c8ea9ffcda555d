import type { Json } from '../facts.ts';
import { overlaps } from '../scope.ts';

/** A rule at the authority: work in this scope needs approval. */
export interface Gate {
  scope: string;
  /** By the dotted path of an argument. The gate applies when any of them is over its number. */
  over?: Record<string, number>;
  group?: string;
  quorum?: number;
  deadlineSeconds?: number;
}

/**
 * Overlap rather than cover, so that declaring `payments:*` does not slip past a gate on `payments:send`.
 * A threshold is passed only by a number that is plainly within it, so leaving one out skips nothing.
 */
export function gatesOn(gates: readonly Gate[], scope: string, args?: Json): Gate[] {
  return gates.filter((gate) => overlaps(gate.scope, scope) && !isWithin(gate.over, args));
}

function isWithin(thresholds: Gate['over'], args: Json | undefined): boolean {
  const limits = Object.entries(thresholds ?? {});
  const within = ([path, most]: [string, number]): boolean => {
    const value = path.split('.').reduce(memberOf, args);
    return typeof value === 'number' && Math.abs(value) <= most;
  };
  return limits.length > 0 && limits.every(within);
}

function memberOf(value: Json | undefined, key: string): Json | undefined {
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isObject && Object.hasOwn(value, key) ? value[key] : undefined;
}
