import * as z from 'zod';
import { ANSWERS, EFFECT_STATES, RUN_ENDINGS, VERDICTS } from '../record/facts.ts';
import type { RefusalCode } from '../record/refusal.ts';
import { orders } from './control.ts';
import { devicePublicKey, observedDecision } from './decisions.ts';
import * as field from './fields.ts';
import * as rows from './rows.ts';

/** Who may call a route. A role admits itself and the roles above it. */
export type Bearer = 'anyone' | field.Role | 'commander-or-owner' | 'agent' | 'claim' | 'ticket';

export interface Route {
  method: 'GET' | 'POST';
  /** `:id` stands for one path segment. */
  path: string;
  bearer: Bearer;
  body?: z.ZodType;
  /** For a stream of server-sent events, the data of each event. */
  reply: z.ZodType;
  stream?: true;
  /** A POST that changes nothing, so it can always be repeated. */
  readOnly?: true;
  /** The role `owner` may call it too, with an `:id` in an operation of their own. */
  forOwners?: true;
}

function post<Who extends Bearer, Body extends z.ZodRawShape, Reply extends z.ZodType>(
  path: string,
  bearer: Who,
  body: Body,
  reply: Reply,
) {
  return { method: 'POST', path, bearer, body: z.strictObject(body), reply } as const;
}

function get<Who extends Bearer, Reply extends z.ZodType>(path: string, bearer: Who, reply: Reply) {
  return { method: 'GET', path, bearer, reply } as const;
}

function stream<Who extends Bearer, Reply extends z.ZodType>(path: string, bearer: Who, reply: Reply) {
  return { ...get(path, bearer, reply), stream: true } as const;
}

function readOnly<Base extends Route>(route: Base) {
  return { ...route, readOnly: true } as const;
}

function forOwners<Base extends Route>(route: Base) {
  return { ...route, forOwners: true } as const;
}

const { id, json, name, reason, scope, scopes, time, title } = field;
const ok = z.object({});
const limits = field.limits.partial().optional();
const granted = z.object({ id, grant: z.string() });
const keyed = z.object({ name: z.string(), key: z.string() });
const issued = rows.tokenRow.extend({ token: z.string() });
const groups = z.array(field.person).max(256);
const effectReply = z.object({ id, state: z.enum(EFFECT_STATES) });
/** Nothing can be taken out of the record again, and every viewer reads it. */
const recordedUrl = field.httpUrl.refine(
  (url) => !/^[^/]*\/\/[^/?#]*@/.test(url),
  'must have no user name or password',
);
/** A token's own `exp` is in seconds, and would pass for a day in 1970. */
const credentialExpiry = time.min(1e12, 'must be in milliseconds since 1970, not seconds');
const ending = z.enum(RUN_ENDINGS);
const refusalCode = z.string() as z.ZodType<RefusalCode>;
const batchOf = <Item extends z.ZodType>(item: Item) => z.array(item).max(field.MAX_BATCH).default([]);

/** A run is one execution of a task. It has its own token and its own lease. */
const run = z.object({
  id,
  token: z.string(),
  operationId: id,
  scopes: z.array(z.string()),
  expiresAt: time,
  leaseSeconds: z.int(),
});
export type Run = z.output<typeof run>;

/** `identity` is opaque, and comes back in orders: a guard needs it to find the task after a restart. */
const taskBinding = {
  taskId: id.optional(),
  contextId: id.optional(),
  identity: z.string().max(1024).optional(),
  traceId: z
    .string()
    .regex(/^[\da-f]{32}$/)
    .optional(),
};
/** A proxy cannot see its agent's work end, so its runs confirm nothing. */
const level = z.enum(['guarded', 'proxied']).default('guarded');

const people = {
  /** `provider` is null where people have local tokens only. */
  signInOptions: get('/v1/sign-in', 'anyone', z.object({ provider: rows.provider.nullable() })),
  /** Exchanges a fresh ID token, once, for a session. */
  signIn: post('/v1/sessions', 'anyone', { idToken: field.secret, label: title }, issued),
  /** `tokenId` and `expiresAt` are those of the caller's token. Revoking it signs the caller out. */
  me: get(
    '/v1/me',
    'owner',
    rows.userRow.extend({
      authorityId: z.string(),
      tokenId: id,
      /** Set from the restoring of a backup until its review. Meanwhile no operation opens and no decision counts. */
      restored: z.object({ takenAt: time, at: time }).nullable(),
      expiresAt: time.nullable(),
    }),
  ),
  addUser: post(
    '/v1/users',
    'admin',
    { name: field.person, role: z.enum(field.ROLES), groups: groups.default([]) },
    rows.userRow.extend({ token: z.string() }),
  ),
  listUsers: get('/v1/users', 'admin', z.array(rows.userRow)),
  updateUser: post(
    '/v1/users/:id',
    'admin',
    { role: z.enum(field.ROLES).optional(), groups: groups.optional() },
    rows.userRow,
  ),
  /** Their tokens and device keys go with them. */
  removeUser: post('/v1/users/:id/remove', 'admin', {}, ok),
  reviewRestore: post('/v1/restore-reviews', 'admin', { reason }, ok),
  addToken: post(
    '/v1/users/:id/tokens',
    'admin',
    { label: title, ttlSeconds: field.ttlSeconds.optional() },
    issued,
  ),
  /** The caller's own tokens and sessions; for an admin, everyone's. The next two reach as far. */
  listTokens: get('/v1/tokens', 'owner', z.array(rows.tokenRow)),
  /** The new token has the label and the expiry of the old one, which stops working. */
  rotateToken: post('/v1/tokens/:id/rotate', 'owner', {}, issued),
  revokeToken: post('/v1/tokens/:id/revoke', 'owner', {}, ok),
  /** Enrolling the same key again is harmless. A revoked key stays revoked. */
  enrolDevice: post('/v1/devices', 'approver', { name: title, publicKey: devicePublicKey }, z.object({ id })),
  /** The caller's own; for an admin, everyone's. */
  listDevices: get('/v1/devices', 'viewer', z.array(rows.deviceRow)),
  revokeDevice: post('/v1/devices/:id/revoke', 'viewer', { reason }, ok),
};

const agents = {
  addAgent: post(
    '/v1/agents',
    'admin',
    { name, url: recordedUrl.optional(), policy: field.standingPolicy.optional() },
    keyed,
  ),
  listAgents: get('/v1/agents', 'viewer', z.array(rows.agentRow)),
  /** `null` removes a member; one that is left out stays as it is. */
  updateAgent: post(
    '/v1/agents/:id',
    'admin',
    { url: recordedUrl.nullish(), policy: field.standingPolicy.nullish() },
    ok,
  ),
  /** Neither of these stops work that the agent has claimed. For a stolen key, quarantine it. */
  rotateAgentKey: post('/v1/agents/:id/rotate', 'admin', {}, keyed),
  revokeAgentKey: post('/v1/agents/:id/revoke', 'admin', {}, ok),
  /** The agent's reports from `since` on (by default, from now) confirm nothing. */
  quarantine: post(
    '/v1/agents/:id/quarantine',
    'commander',
    { reason, since: time.optional() },
    z.object({ operations: z.array(id) }),
  ),
  /** Before a quarantine, what it would reach; after one, its verdict. `since` defaults to the quarantine's. */
  exposure: readOnly(post('/v1/agents/:id/exposure', 'viewer', { since: time.optional() }, rows.exposure)),
  reinstate: post('/v1/agents/:id/reinstate', 'admin', { reason }, keyed),
};

const operations = {
  openOperation: post(
    '/v1/operations',
    'approver',
    {
      title,
      agent: name,
      scopes,
      ttlSeconds: field.ttlSeconds.optional(),
      limits,
      owner: field.person.optional(),
      leaseSeconds: field.leaseSeconds.optional(),
      /** With it, the authority sends the agent the grant and this message, on its control stream. */
      message: field.prose.min(1).optional(),
    },
    granted.extend({ receipt: z.string() }),
  ),
  /** The new expiry is `ttlSeconds` from now. */
  extendOperation: post(
    '/v1/operations/:id/extend',
    'commander-or-owner',
    { ttlSeconds: field.ttlSeconds },
    z.object({ expiresAt: time, receipt: z.string() }),
  ),
  stop: forOwners(
    post(
      '/v1/delegations/:id/stop',
      'commander-or-owner',
      { reason },
      z.object({ id, stoppedAt: time, verdict: z.enum(VERDICTS) }),
    ),
  ),
  hold: post('/v1/delegations/:id/hold', 'commander-or-owner', { reason }, z.object({ holdId: id })),
  release: post('/v1/delegations/:id/release', 'commander-or-owner', { holdId: id, reason }, ok),
  /** A person's word that a node's work has ceased and, only if asked for, that its credentials are dead. */
  attest: post(
    '/v1/delegations/:id/attest',
    'commander',
    { reason, credentials: z.boolean().default(false) },
    ok,
  ),
  /** Tries the cancels and revocations below a node again now. */
  retry: post('/v1/delegations/:id/retry', 'commander-or-owner', {}, ok),
  note: post('/v1/delegations/:id/notes', 'approver', { text: reason }, ok),
  /**
   * `signed` is a JWS of `signedDecision`. The decision is its signer's, whoever carries it here. `settled`
   * is false while a quorum is unmet.
   */
  decide: post(
    '/v1/decisions',
    'viewer',
    { signed: z.string() },
    z.object({ by: z.string(), settled: z.boolean() }),
  ),
};

const page = { before: z.int().optional(), limit: z.int().min(1).max(1000).default(100) };

const reading = {
  status: forOwners(get('/v1/delegations/:id/status', 'viewer', rows.status)),
  transcript: forOwners(get('/v1/delegations/:id/transcript', 'viewer', rows.transcript)),
  /** What happened to one node, newest first. */
  history: forOwners(readOnly(post('/v1/delegations/:id/history', 'viewer', page, z.array(rows.historyRow)))),
  /** Entries counted in equal spans from the first to the last. */
  activity: forOwners(
    readOnly(
      post(
        '/v1/operations/:id/activity',
        'viewer',
        { spans: z.int().min(1).max(1000).default(100) },
        z.object({ from: time, to: time, counts: z.array(z.int()) }),
      ),
    ),
  ),
  /** The operation as it stood at a moment. */
  asOf: forOwners(
    readOnly(
      post(
        '/v1/operations/:id/as-of',
        'viewer',
        { at: time },
        z.object({
          operation: rows.operationRow,
          nodes: z.array(rows.nodeRow),
          effects: z.array(rows.effectRow),
        }),
      ),
    ),
  ),
  /** A page of a log, and a JWS over its id, length and head hash. `directory` and `journal` are ids here too. */
  record: forOwners(
    readOnly(
      post(
        '/v1/operations/:id/record',
        'viewer',
        { from: z.int().min(0).default(0) },
        z.object({ events: z.array(json), length: z.int(), head: z.string() }),
      ),
    ),
  ),
  /** A page of the gateway's access log, oldest first. For the next, `after` is the time of its last row. */
  access: forOwners(
    readOnly(
      post('/v1/operations/:id/access', 'viewer', { after: time.default(0) }, z.array(rows.accessRow)),
    ),
  ),
  /**
   * Searches every log, newest first. `text` is matched in an entry's names, ids and reasons, in any case.
   * The role `owner` must name an operation of their own in `stream`.
   */
  audit: readOnly(
    post(
      '/v1/audit',
      'owner',
      {
        text: z.string().trim().max(256).optional(),
        stream: id.optional(),
        since: time.optional(),
        until: time.optional(),
        ...page,
      },
      z.array(rows.historyRow),
    ),
  ),
  keys: get('/v1/keys', 'owner', z.object({ keys: z.array(z.record(z.string(), z.string())) })),
  /** Both feeds resume from the `Last-Event-ID` header. */
  events: stream('/v1/events', 'owner', json),
  changes: stream('/v1/changes', 'owner', rows.changes),
};

const plainServers = {
  /** Where, and with which token, a plain server can push news of one task. `path` is under the authority's URL. */
  watchTask: readOnly(
    post(
      '/v1/watches',
      'viewer',
      { server: recordedUrl, taskId: id },
      z.object({ path: z.string(), token: z.string() }),
    ),
  ),
  copyDecision: post('/v1/observed-decisions', 'approver', observedDecision.shape, ok),
};

const work = {
  claim: post('/v1/claims', 'agent', { grant: field.secret, ...taskBinding, level }, run),
  /** Opens and claims an operation under the agent's standing policy. `caller` is who the agent authenticated. */
  claimStanding: post(
    '/v1/standing-claims',
    'agent',
    { caller: field.person.optional(), title, ...taskBinding, level },
    run,
  ),
  /** Another execution of a task that the agent holds: a follow-up, a resume, or a return after a restart. */
  openRun: post(
    '/v1/runs',
    'agent',
    { taskId: id, resume: id.optional() },
    run.extend({ request: rows.requestRow.optional(), ticket: z.string().optional() }),
  ),
  /** An A2A `CancelTask` reached the agent: stop that task's subtree. */
  cancelTask: post('/v1/cancels', 'agent', { taskId: id, caller: field.person.optional() }, z.object({ id })),
  control: stream('/v1/control', 'agent', orders),
  /** Leases, returns and cancel outcomes in one commit. An item that is not in `refused` was taken. */
  report: post(
    '/v1/reports',
    'agent',
    {
      renew: batchOf(field.secret),
      finish: batchOf(z.strictObject({ token: field.secret, state: ending })),
      cancelled: batchOf(
        z.strictObject({ id, outcome: z.enum(['acknowledged', 'refused']), detail: title.optional() }),
      ),
    },
    z.object({ refused: z.array(z.object({ item: z.string(), code: refusalCode, detail: z.string() })) }),
  ),
  bindTask: post('/v1/bindings', 'claim', { ...taskBinding, taskId: id }, ok),
  delegate: post(
    '/v1/delegations',
    'claim',
    { title, agent: name, scopes, ttlSeconds: field.ttlSeconds.optional(), limits },
    granted,
  ),
  check: readOnly(post('/v1/checks', 'claim', { scope }, ok)),
  /** A question that gates no effect of the record. Its answer comes back as a resume. */
  ask: post(
    '/v1/requests',
    'claim',
    {
      question: field.prose,
      proposal: z.strictObject({ action: title, args: json }).optional(),
      schema: json.optional(),
      answers: z.array(z.enum(ANSWERS)).min(1).max(ANSWERS.length).default(['approve', 'reject', 'reply']),
    },
    z.object({ id }),
  ),
  /** Replaces the node's last transcript. Send it before asking, so that the approver has it. */
  putTranscript: post('/v1/transcripts', 'claim', rows.transcript.shape, ok),
  finish: post('/v1/finish', 'claim', { state: ending }, ok),
  /** Obtains a token from the named issuer. With `token`, `expiresAt` or `held`, records the agent's own instead. */
  credential: post(
    '/v1/credentials',
    'claim',
    {
      name,
      token: field.secret.optional(),
      expiresAt: credentialExpiry.optional(),
      held: z.boolean().optional(),
    },
    z.object({ id, token: z.string().optional(), expiresAt: time.optional() }),
  ),
};

const approval = z.union([
  z.boolean(),
  field.prose,
  z.strictObject({ question: field.prose.optional(), deadlineSeconds: field.ttlSeconds.optional() }),
]);

const effects = {
  declareEffect: post(
    '/v1/effects',
    'claim',
    {
      action: title,
      scope,
      args: json.default({}),
      cost: z.int().min(0).default(0),
      /** Asks for a person's approval; a string is the question. A gate applies whatever this says. */
      approval: approval.optional(),
      /** Members left out are the effect's own. */
      compensation: z
        .strictObject({
          action: title,
          agent: name.optional(),
          scope: scope.optional(),
          args: json.optional(),
        })
        .optional(),
      dueAt: time.optional(),
      /** With no result this long after its start, the effect is `unknown`. */
      timeoutSeconds: field.ttlSeconds.optional(),
    },
    effectReply.extend({ ticket: z.string(), requestId: id.optional() }),
  ),
  startEffect: post('/v1/effects/:id/start', 'ticket', { args: json.default({}) }, effectReply),
  reportEffect: post(
    '/v1/effects/:id/result',
    'ticket',
    { outcome: z.enum(['done', 'failed', 'unknown']), detail: field.prose.optional() },
    effectReply,
  ),
  blockEffect: post('/v1/effects/:id/block', 'commander-or-owner', { reason }, effectReply),
  /** A person's word on an effect whose outcome is unknown. */
  resolveEffect: post(
    '/v1/effects/:id/resolve',
    'commander',
    { outcome: z.enum(['done', 'failed']), reason },
    effectReply,
  ),
  acceptEffect: post('/v1/effects/:id/accept', 'commander', { reason }, effectReply),
  /** Opens the linked operation that undoes a done effect. */
  compensateEffect: post('/v1/effects/:id/compensate', 'commander', { reason }, granted),
};

/** The authority's API. The server and its one client are both built from this table. */
export const routes = {
  ...people,
  ...agents,
  ...operations,
  ...reading,
  ...plainServers,
  ...work,
  ...effects,
} satisfies Record<string, Route>;

type Routes = typeof routes;
export type RouteName = keyof Routes;
export type StreamName = {
  [Name in RouteName]: Routes[Name] extends { stream: true } ? Name : never;
}[RouteName];
export type CallName = Exclude<RouteName, StreamName>;
export type BearerOf<Name extends RouteName> = Routes[Name]['bearer'];
export type Reply<Name extends RouteName> = z.output<Routes[Name]['reply']>;
/** A body as the caller writes it. */
export type BodyInput<Name extends RouteName> = Routes[Name] extends { body: infer Body }
  ? z.input<Body>
  : undefined;
/** A body with its defaults filled in. */
export type Body<Name extends RouteName> = Routes[Name] extends { body: infer Schema }
  ? z.output<Schema>
  : undefined;

/** A refusal, as RFC 9457 `application/problem+json`. */
export interface Problem {
  status: number;
  code: RefusalCode;
  title: string;
  detail: string;
  retryable: boolean;
  /** The member of the body that is at fault. */
  field?: string;
  /** The limit that was reached. */
  limit?: string;
  /** With `already_decided`: the decision that stands. */
  decision?: rows.Decision;
  /**
   * A replayed claim, run or start is checked again. If it is refused now, this is what its first attempt
   * was answered, so that the caller can report that the work never began.
   */
  recorded?: Record<string, unknown>;
}
