import { ROLES } from '../../../shared/protocol/fields.ts';
import type { Role } from '../../../shared/protocol/fields.ts';
import { Refusal } from '../../../shared/record/refusal.ts';
import type { Operation } from '../../../shared/record/state.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { User } from './people.ts';

export function hasRole(user: User, role: Role): boolean {
  return ROLES.indexOf(user.role) >= ROLES.indexOf(role);
}

export function requireRole(user: User, role: Role): void {
  if (!hasRole(user, role))
    throw new Refusal(
      'forbidden',
      `This needs the role ${role}, and ${user.name} has the role ${user.role}.`,
    );
}

export function owns(name: string, operation: Operation): boolean {
  return name.toLowerCase() === operation.owner.toLowerCase();
}

export function requireCommanderOrOwner(user: User, operation: Operation): void {
  if (hasRole(user, 'commander') || owns(user.name, operation)) return;
  throw new Refusal('forbidden', `This needs a commander, or the owner (${operation.owner}).`);
}

/** Someone who is only an owner learns nothing of other operations, not even whether they exist. */
export async function requireSight(ledger: Ledger, user: User, id: string): Promise<void> {
  if (hasRole(user, 'viewer')) return;
  const own = await ledger
    .read(id, (operation) => owns(user.name, operation))
    .catch((error: unknown) => {
      if (error instanceof Refusal && error.code === 'not_found') return false;
      throw error;
    });
  if (!own) throw new Refusal('forbidden', `${user.name} can see and stop only their own operations.`);
}
