export interface Limits {
  /** Children of one node. */
  children: number;
  /** Nodes below this one, in all. */
  descendants: number;
  /** The deepest level allowed; the root is 0. */
  depth: number;
  /** Nodes running now. A node with a running descendant counts as waiting for it. */
  concurrency: number;
  /** Units that the subtree's effects may reserve. */
  work: number;
}

export const DEFAULT_LIMITS: Limits = {
  children: 1000,
  descendants: 10_000,
  depth: 16,
  concurrency: 1000,
  work: 1_000_000,
};

export const MAX_LIMITS: Limits = {
  children: 250_000,
  descendants: 250_000,
  depth: 64,
  concurrency: 250_001,
  work: Number.MAX_SAFE_INTEGER,
};

export const LIMIT_NAMES = Object.keys(DEFAULT_LIMITS) as (keyof Limits)[];

export const DEFAULT_LEASE_SECONDS = 30;
export const MAX_LEASE_SECONDS = 3600;
export const DEFAULT_TTL_SECONDS = 3600;
export const MAX_TTL_SECONDS = 366 * 24 * 3600;
export const DEFAULT_EFFECT_TIMEOUT_SECONDS = 300;

/** Bounds on what one operation's agents can add to its record, beside nodes. */
export const MAX_EFFECTS = 1_000_000;
export const MAX_OPEN_RUNS_PER_NODE = 64;
export const MAX_WAITING_REQUESTS_PER_NODE = 100;
export const MAX_OPEN_CREDENTIALS_PER_NODE = 100;
export const MAX_CREDENTIALS_PER_NODE = 2000;
