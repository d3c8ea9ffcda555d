import { HEARTBEAT_MS } from '../../../shared/protocol/rows.ts';
import type { EventStream } from '../api/event-stream.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Services } from '../services.ts';
import { sha256 } from '../../audit/chain.ts';

/** Someone who sees only their own operations gets cursors of their own, so a change of role resets them. */
export function cursorAt(
  { authorityId }: Services,
  { owner }: EventStream<never>,
  { position, hash }: { position: number; hash: string },
): string {
  const view = owner === undefined ? '' : `-${sha256(owner).slice(0, 8)}`;
  return `${authorityId}${view}.${position}.${hash.slice(0, 16)}`;
}

/**
 * The position that a cursor stands for, unless it comes from another history. It names its entry's hash,
 * so a store that was restored and has since grown to the same length is noticed too.
 */
export async function positionOf(
  services: Services,
  stream: EventStream<never>,
  cursor = '',
): Promise<number | undefined> {
  const position = Number(cursor.split('.')[1]);
  if (!Number.isSafeInteger(position)) return undefined;
  const entry = await services.ledger.store.at(position);
  return entry && cursorAt(services, stream, entry) === cursor ? position : undefined;
}

/** Resolves at the next commit, at the next heartbeat, or when the reader has gone. */
export function nextCommit(ledger: Ledger, { signal }: EventStream<never>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, HEARTBEAT_MS);
    ledger.once('committed', wake);
    signal.addEventListener('abort', wake);
    function wake(): void {
      clearTimeout(timer);
      ledger.off('committed', wake);
      signal.removeEventListener('abort', wake);
      resolve();
    }
  });
}
