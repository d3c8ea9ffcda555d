import type * as authority from '../protocol/rows.ts';
import type { Role } from '../protocol/fields.ts';
import type { Answer, Json } from '../record/facts.ts';
import type { Action } from './actions.ts';

export type { Act, CredentialRow, Decision, Hold, Stop } from '../protocol/rows.ts';
export type { Counts } from '../record/counts.ts';
export type * from '../record/facts.ts';
export type { Limits } from '../record/limits.ts';

/** Both kinds of source yield these rows. An id is unique across all sources. */
interface FromSource {
  sourceId: string;
}

/** On a plain server, each task without a known parent is the root of an operation. */
export interface Operation extends authority.OperationRow, FromSource {
  level: authority.NodeRow['level'];
}

export interface TreeNode extends authority.NodeRow, FromSource {
  /** Present when the link to the parent is only reported: what it rests on. Drawn dashed. */
  reportedLink?: string;
  /** Tasks that this one names in `referenceTaskIds`, which does not make them parents. */
  refersTo?: string[];
  /** The agent's latest status message. */
  statusText?: string;
}

export interface Effect extends authority.EffectRow, FromSource {}

export interface Approval extends authority.RequestRow, FromSource {
  level: authority.NodeRow['level'];
  /** The task is in `auth-required`. */
  needsAuthorization?: true;
  /** The framework whose form of question this is. */
  dialect?: string;
  /** Where no meaning of "yes" is known: exactly what each answer will send. */
  willSend?: Partial<Record<Answer, Json>>;
}

export type SourceHealth = 'connecting' | 'live' | 'offline' | 'signed-out' | 'failing';

export interface Source {
  id: string;
  name: string;
  url: string;
  kind: 'authority' | 'a2a';
  health: SourceHealth;
  /** When the cached rows were last known to be current, on this device's clock. */
  freshAt: number | null;
  /** Since when it has not been live. */
  downSince: number | null;
  /** What is wrong, and what to do about it. */
  problem: string | null;
  /** Something to know about a healthy source, such as why its list is empty. */
  notice: string | null;
  /** Rows still to come in a long sync. */
  remaining: number;
  /** Who the source takes this console to be. */
  identity: { name: string; role: Role } | null;
  /** The actions that this source takes from this console. */
  can: Action['kind'][];
}

export const OUTBOX_STATES = [
  'queued',
  'sending',
  'delivered',
  'stale',
  'superseded',
  'lapsed',
  'refused',
  'uncertain',
  'withdrawn',
] as const;
export type OutboxState = (typeof OUTBOX_STATES)[number];

/** One operator action. It describes itself, so it can be read after the cache has gone. */
export interface OutboxRow extends FromSource {
  id: string;
  kind: Action['kind'];
  action: Action;
  operationId: string | null;
  /** What was acted on, as the person saw it. */
  subject: string;
  state: OutboxState;
  /** Why it is in this state. */
  detail: string | null;
  attempts: number;
  createdAt: number;
  updatedAt: number;
}
