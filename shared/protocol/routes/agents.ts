import * as z from 'zod';
import * as field from '../fields.ts';
import { id, name, reason, time } from '../fields.ts';
import * as rows from '../rows.ts';
import { ok, recordedUrl } from './parts.ts';
import { get, post, readOnly } from './route.ts';

const keyed = z.object({ name: z.string(), key: z.string() });

export const agents = {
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
