import { routes } from '../../../shared/protocol/routes.ts';
import type { Bearer, BearerOf, Body, CallName, Reply, Route } from '../../../shared/protocol/routes.ts';
import { Refusal } from '../../../shared/record/refusal.ts';
import { digestOf, sha256 } from '../../audit/chain.ts';
import type { Services } from '../services.ts';
import { authenticate } from './authenticate.ts';
import type { Call, Handlers } from './handler.ts';
import { agentHandlers } from './handlers/agents.ts';
import { controlHandlers } from './handlers/controls.ts';
import { credentialHandlers } from './handlers/credentials.ts';
import { effectHandlers } from './handlers/effects.ts';
import { operationHandlers } from './handlers/operations.ts';
import { peopleHandlers } from './handlers/people.ts';
import { reportHandlers } from './handlers/reports.ts';
import { runHandlers } from './handlers/runs.ts';
import { workHandlers } from './handlers/work.ts';
import { validate } from './validate.ts';
import { decisionHandlers } from './handlers/decisions.ts';
import { plainServerHandlers } from './handlers/plain-servers.ts';
import { readingHandlers } from './handlers/reading.ts';
import type { Caller } from './authenticate.ts';

const MAX_IDEMPOTENCY_KEY_LENGTH = 255;

const handlers: Handlers<CallName> = {
  ...peopleHandlers,
  ...agentHandlers,
  ...operationHandlers,
  ...readingHandlers,
  ...decisionHandlers,
  ...plainServerHandlers,
  ...controlHandlers,
  ...runHandlers,
  ...workHandlers,
  ...reportHandlers,
  ...effectHandlers,
  ...credentialHandlers,
};

export interface Incoming {
  token: string;
  id?: string;
  /** Called only once the caller is known, so that a stranger cannot make the authority parse. */
  readBody: () => unknown;
  idempotencyKey?: string;
}

/** Answers one call of the API, whatever carried it here. */
export async function answerCall<Name extends CallName>(
  services: Services,
  name: Name,
  { token, id = '', readBody, idempotencyKey }: Incoming,
): Promise<Reply<Name>> {
  const route: Route = routes[name];
  const catchingUp = services.ledger.fresh();
  if (catchingUp) await catchingUp;
  const caller = authenticate(services, route.bearer as BearerOf<Name>, token);
  if (/\p{Cc}/u.test(id)) throw new Refusal('not_found', 'No id has a control character.');
  const body = (route.body && validate(route.body, readBody())) as Body<Name>;
  if ((idempotencyKey?.length ?? 0) > MAX_IDEMPOTENCY_KEY_LENGTH) {
    throw new Refusal(
      'invalid_request',
      `An Idempotency-Key has at most ${MAX_IDEMPOTENCY_KEY_LENGTH} characters.`,
    );
  }
  const retry = idempotencyKey
    ? { key: sha256(`${token} ${idempotencyKey}`), requestDigest: digestOf([name, id, body]) }
    : undefined;
  const call: Call<Name> = { id, body, caller, retry };
  try {
    return await handlers[name](services, call);
  } catch (error) {
    const proven: Caller<Bearer> = caller;
    if ('nodeId' in proven) services.refusals.note(proven.nodeId, error);
    else if ('effectId' in proven) services.refusals.note(proven.effectId, error);
    throw error;
  }
}
