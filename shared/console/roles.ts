import type { BearerOf } from '../protocol/routes.ts';
import type { Askable } from './contract.ts';
import type { Role, Source } from './rows.ts';

/** In order: each can do what those before it can. */
export const ROLE_MEANINGS: Record<Role, string> = {
  owner: 'sees and stops only their own operations',
  viewer: 'sees everything',
  approver: 'also decides requests and opens operations',
  commander: 'also stops, quarantines and attests',
  admin: 'also manages people and keys',
};

/** The compiler holds each of these to the authority's own table, which the page does not load. */
const NEEDS = {
  listUsers: 'admin',
  listTokens: 'owner',
  listDevices: 'viewer',
  listAgents: 'viewer',
  addAgent: 'admin',
  reviewRestore: 'admin',
} as const satisfies { [Route in Askable]?: BearerOf<Route> };

export function mayAsk({ identity }: Pick<Source, 'identity'>, route: keyof typeof NEEDS): boolean {
  const order = Object.keys(ROLE_MEANINGS);
  return identity !== null && order.indexOf(identity.role) >= order.indexOf(NEEDS[route]);
}
