import { A2A_PROTOCOL_VERSION } from '@a2a-js/sdk';
import { ServerCallContext, STATE_HEADERS_KEY, UnauthenticatedUser } from '@a2a-js/sdk/server';
import type { RequestHeaders, User } from '@a2a-js/sdk/server';
import { GRANT_HEADER } from '../../../shared/protocol/control.ts';

export function grantOf(context: ServerCallContext): string | undefined {
  const headers = context.state.get(STATE_HEADERS_KEY) as RequestHeaders | undefined;
  return [headers?.[GRANT_HEADER.toLowerCase()]].flat()[0]?.trim() || undefined;
}

/** Who the agent's own authentication says is calling. */
export function callerOf({ user }: ServerCallContext): string | undefined {
  return (user?.isAuthenticated && user.userName) || undefined;
}

/** The SDK files a task under its caller. The authority keeps this, so the task can be found after a restart. */
export function identityOf({ tenant, user }: ServerCallContext): string | undefined {
  if (!tenant && !user?.userName) return undefined;
  return JSON.stringify({
    tenant,
    user: { isAuthenticated: user?.isAuthenticated, userName: user?.userName },
  });
}

/** A call on the task's own behalf. `known` is the original user, with all its members, while it is in memory. */
export function contextFor(
  identity: string | undefined,
  known?: User,
  extensions?: string[],
): ServerCallContext {
  const { tenant, user } = JSON.parse(identity ?? '{}') as { tenant?: string; user?: User };
  return new ServerCallContext({
    tenant,
    user: known ?? user ?? new UnauthenticatedUser(),
    requestedExtensions: extensions,
    requestedVersion: A2A_PROTOCOL_VERSION,
    state: new Map([[STATE_HEADERS_KEY, {}]]),
  });
}
