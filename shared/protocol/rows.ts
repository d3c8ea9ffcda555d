import * as z from 'zod';
import type { Counts } from '../record/counts.ts';
import { MARKS } from '../record/counts.ts';
import * as facts from '../record/facts.ts';
import { id, json, limits, ROLES, standingPolicy, time } from './fields.ts';

/** What an authority shows of its record. Every fact in a row already takes stops above it into account. */

const counts: z.ZodType<Counts> = z.record(z.enum(MARKS), z.int());

/** Who did something, when and why. */
const act = z.object({ by: z.string(), at: time, reason: z.string() });
export type Act = z.output<typeof act>;

const stop = act.extend({ nodeId: id, cause: z.enum(facts.STOP_CAUSES) });
export type Stop = z.output<typeof stop>;

const hold = act.extend({ id, nodeId: id });
export type Hold = z.output<typeof hold>;

export const operationRow = z.object({
  /** Also the id of the root node. */
  id,
  title: z.string(),
  agent: z.string(),
  owner: z.string().nullable(),
  openedAt: time,
  updatedAt: time,
  expiresAt: time.nullable(),
  verdict: z.enum(facts.VERDICTS),
  /** The part of the tree that is under no stop. */
  active: counts,
  /** The part of the tree that is under a stop. */
  stopped: counts,
  /** The stop on the root, else the first on any subtree. */
  stop: stop.nullable(),
  holds: z.array(hold),
  limits: limits.nullable(),
  workReserved: z.int(),
  /** The effect that this operation undoes. */
  compensates: id.optional(),
});
export type OperationRow = z.output<typeof operationRow>;

export const credentialRow = z.object({
  id,
  name: z.string(),
  kind: z.enum(facts.CREDENTIAL_KINDS),
  state: z.enum(facts.CREDENTIAL_STATES),
  expiresAt: time.optional(),
  /** How it was closed, or why revoking it has not worked yet. */
  evidence: z.string().optional(),
});
export type CredentialRow = z.output<typeof credentialRow>;

/** Optional members are left out where they have nothing to say, since a tree can have 250,000 rows. */
export const nodeRow = z.object({
  id,
  operationId: id,
  parentId: id.nullable(),
  agent: z.string(),
  title: z.string(),
  level: z.enum(facts.LEVELS),
  taskId: z.string().nullable(),
  contextId: z.string().nullable(),
  state: z.enum(facts.TASK_STATES),
  scopes: z.array(z.string()),
  createdAt: time,
  updatedAt: time,
  expiresAt: time.nullable(),
  cancellation: z.enum(facts.CANCELLATIONS),
  credentials: z.enum(facts.CREDENTIAL_STATES),
  cessation: z.enum(facts.CESSATIONS),
  /** When a stop on this node, or above it, came into force. */
  stoppedAt: time.optional(),
  held: z.literal(true).optional(),
  /** Only where they differ from the parent's. */
  limits: limits.optional(),
  cancelAttempt: z.object({ at: time, tries: z.int(), detail: z.string() }).optional(),
  /** The last renewal of a lease that has since lapsed. */
  lastHeardAt: time.optional(),
  /** When the last run reported that it had returned. */
  returnedAt: time.optional(),
  attestation: act.optional(),
  credentialRows: z.array(credentialRow).optional(),
});
export type NodeRow = z.output<typeof nodeRow>;

export const effectRow = z.object({
  id,
  operationId: id,
  nodeId: id,
  agent: z.string(),
  action: z.string(),
  scope: z.string(),
  args: json,
  cost: z.int(),
  state: z.enum(facts.EFFECT_STATES),
  declaredAt: time,
  updatedAt: time,
  /** When the agent intends to start it. */
  dueAt: time.optional(),
  startedAt: time.optional(),
  /** What the last change rests on, such as an error or a person's reason. */
  detail: z.string().optional(),
  compensation: z.object({ agent: z.string(), action: z.string(), scope: z.string(), args: json }).optional(),
  reconciliation: act
    .extend({
      state: z.enum(['accepted', 'compensating', 'compensated', 'compensation-failed']),
      operationId: id.optional(),
    })
    .optional(),
});
export type EffectRow = z.output<typeof effectRow>;

export const decision = z.object({
  answer: z.enum(facts.ANSWERS),
  /** The reason, or the reply. */
  text: z.string(),
  by: z.string(),
  at: time,
});
export type Decision = z.output<typeof decision>;

/** One occurrence of a question for a person. Its content never changes: asking again makes a new row. */
export const requestRow = z.object({
  id,
  operationId: id,
  nodeId: id,
  taskId: z.string().nullable(),
  agent: z.string(),
  /** The agents from the root down to this one. */
  chain: z.array(z.string()),
  /** The agent's own words. */
  question: z.string(),
  /** What will run, where that is known. */
  proposal: z.object({ action: z.string(), scope: z.string().optional(), args: json }).optional(),
  effectId: id.optional(),
  answers: z.array(z.enum(facts.ANSWERS)),
  /** Names exactly what the person is shown. A decision must repeat it. */
  digest: z.string(),
  askedAt: time,
  deadline: time.nullable(),
  state: z.enum(facts.REQUEST_STATES),
  decision: decision.optional(),
  /** When the agent took the answer and ran again. */
  resumedAt: time.optional(),
});
export type RequestRow = z.output<typeof requestRow>;

/**
 * One message of `GET /v1/changes`. Operations and requests come first, then effects, then pages of nodes,
 * parents before children. An idle feed sends an empty message at every heartbeat.
 */
export const changes = z.object({
  /** The cursor was missing or belongs to another history: drop what was cached from this authority. */
  reset: z.literal(true).optional(),
  operations: z.array(operationRow),
  requests: z.array(requestRow),
  effects: z.array(effectRow),
  nodes: z.array(nodeRow),
  /** Rows still to come before the reader has caught up. */
  remaining: z.int(),
  /** Present once the reader has caught up. Save it with the rows, and resume from it. */
  cursor: z.string().optional(),
  /** The authority's clock. */
  now: time,
});
export type Changes = z.output<typeof changes>;
export const HEARTBEAT_MS = 5000;

export const status = z.object({
  id,
  verdict: z.enum(facts.VERDICTS),
  stop: stop.nullable(),
  active: counts,
  stopped: counts,
  nodes: z.array(nodeRow),
  effects: z.array(effectRow),
});
export type Status = z.output<typeof status>;

export const agentRow = z.object({
  name: z.string(),
  url: z.string().nullable(),
  /** Whether it has a control stream open now. */
  connected: z.boolean(),
  policy: standingPolicy.nullable(),
  quarantine: act.extend({ since: time }).nullable(),
});
export type AgentRow = z.output<typeof agentRow>;

export const userRow = z.object({ name: z.string(), role: z.enum(ROLES) });
export type UserRow = z.output<typeof userRow>;
