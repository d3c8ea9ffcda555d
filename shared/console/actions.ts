import * as z from 'zod';
import { id, json, prose, reason, time } from '../protocol/fields.ts';
import { routes } from '../protocol/routes.ts';

/** `digest` is that of the request that the person saw. */
const decision = { requestId: id, digest: z.string() };

/** Everything an operator can ask a source to do. Each is first a row in the outbox. */
export const action = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('approve'), ...decision, text: prose.default('') }),
  z.object({ kind: z.literal('reject'), ...decision, text: reason }),
  /** `data`: the filled-in form, where the request has a `schema`. */
  z
    .object({ kind: z.literal('reply'), ...decision, text: prose.default(''), data: json.optional() })
    .refine(({ text, data }) => text !== '' || data !== undefined, { path: ['text'], error: 'is empty' }),
  /** `data`: suggested arguments. The agent asks again, as a new request. */
  z.object({ kind: z.literal('revise'), ...decision, text: reason, data: json.optional() }),
  /** `reviewed`: the observed descendants that the operator saw and wants cancelled too. */
  z.object({ kind: z.literal('stop'), nodeId: id, reason, reviewed: z.array(id).default([]) }),
  z.object({ kind: z.literal('hold'), nodeId: id, reason }),
  z.object({ kind: z.literal('release'), nodeId: id, holdId: id, reason }),
  z.object({ kind: z.literal('attest'), nodeId: id, reason, credentials: z.boolean().default(false) }),
  /** Tries the cancels and revocations at and below a stopped node again now. */
  z.object({ kind: z.literal('retry'), nodeId: id }),
  z.object({ kind: z.literal('note'), nodeId: id, text: reason }),
  z.object({ kind: z.literal('quarantine'), sourceId: id, agent: id, reason, since: time.optional() }),
  z.object({ kind: z.literal('block'), effectId: id, reason }),
  z.object({ kind: z.literal('resolve'), effectId: id, outcome: z.enum(['done', 'failed']), reason }),
  z.object({ kind: z.literal('accept'), effectId: id, reason }),
  z.object({ kind: z.literal('compensate'), effectId: id, reason }),
  /** Opens an operation at an authority. Once delivered, the row has its `operationId`. */
  z.object({
    kind: z.literal('open'),
    sourceId: id,
    ...routes.openOperation.body.shape,
    message: prose.min(1),
  }),
  /** Starts a task on a plain server. */
  z.object({ kind: z.literal('start'), sourceId: id, text: prose.min(1) }),
]);
export type Action = z.output<typeof action>;
export type ActionInput = z.input<typeof action>;
export type DecisionAction = Extract<Action, { requestId: string }>;

export const MAX_ACTIONS_AT_ONCE = 5000;
