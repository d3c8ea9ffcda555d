import { ROLES } from '../../../shared/protocol/fields.ts';
import type { Role } from '../../../shared/protocol/fields.ts';
import type { Bearer } from '../../../shared/protocol/routes.ts';
import { Refusal } from '../../../shared/record/refusal.ts';
import type { Operation } from '../../../shared/record/state.ts';
import type { Agent, User } from '../directory.ts';
import type { Keys } from '../keys.ts';
import type { Services } from '../services.ts';

export interface RunId {
  nodeId: string;
  runId: string;
}

export type Caller<Who extends Bearer> = Who extends 'agent'
  ? Agent
  : Who extends 'claim'
    ? RunId
    : Who extends 'ticket'
      ? { effectId: string }
      : User;

const EXPECTED = { agent: 'an agent key', claim: 'a claim token', ticket: "the effect's ticket" } as const;

export function bearerOf(header: string | undefined): string {
  return /^bearer +(\S+) *$/i.exec(header ?? '')?.[1] ?? '';
}

export function authenticate<Who extends Bearer>(services: Services, who: Who, token: string): Caller<Who> {
  const caller = identify(services, who, token);
  if (caller) return caller as Caller<Who>;
  const expected = who in EXPECTED ? EXPECTED[who as keyof typeof EXPECTED] : "an operator's token";
  throw new Refusal('unauthenticated', `This call needs ${expected} in Authorization: Bearer.`);
}

function identify(
  { keys, ledger, presence }: Services,
  who: Bearer,
  token: string,
): Caller<Bearer> | undefined {
  if (who === 'claim') return runOf(keys, token);
  if (who === 'ticket') {
    const effectId = keys.subjectOf('ticket', token);
    return effectId === undefined ? undefined : { effectId };
  }
  const { directory } = ledger;
  if (who === 'agent') {
    const agent = directory.agentsByKey.get(keys.subjectOf('agent', token) ?? '');
    if (agent) presence.noteContact(agent.name);
    return agent && directory.trustedAgent(agent.name);
  }
  const user = directory.usersByKey.get(keys.subjectOf('user', token) ?? chosenKeyId(keys, token));
  if (user && who !== 'commander-or-owner' && !hasRole(user, who)) {
    throw new Refusal('forbidden', `This needs the role ${who}, and ${user.name} is a ${user.role}.`);
  }
  return user;
}

/** How a token that a person chose is kept. The prefix keeps it from passing as a minted token's MAC. */
export function chosenKeyId(keys: Keys, token: string): string {
  return keys.mac(`chosen ${token}`);
}

export function runToken(keys: Keys, { nodeId, runId }: RunId): string {
  return keys.mint('run', `${nodeId}.${runId}`);
}

export function runOf(keys: Keys, token: string): RunId | undefined {
  const subject = keys.subjectOf('run', token);
  if (subject === undefined) return undefined;
  const dot = subject.lastIndexOf('.');
  return { nodeId: subject.slice(0, dot), runId: subject.slice(dot + 1) };
}

export function hasRole(user: User, role: Role): boolean {
  return ROLES.indexOf(user.role) >= ROLES.indexOf(role);
}

export function requireCommanderOrOwner(user: User, operation: Operation): void {
  if (hasRole(user, 'commander') || user.name.toLowerCase() === operation.owner.toLowerCase()) return;
  throw new Refusal('forbidden', `This needs a commander, or the owner (${operation.owner}).`);
}
