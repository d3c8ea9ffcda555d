import { HEARTBEAT_MS } from '../../../shared/protocol/rows.ts';
import type { EventStream } from '../api/event-stream.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Services } from '../services.ts';

export function cursorAt(
  authorityId: string,
  { position, hash }: { position: number; hash: string },
): string {
  return `${authorityId}.${position}.${hash.slice(0, 16)}`;
}

/**
 * The position that a cursor stands for, unless it comes from another history. It names its entry's hash,
 * so a store that was restored and has since grown to the same length is noticed too.
 */
export async function positionOf(
  { authorityId, ledger }: Services,
  cursor = '',
): Promise<number | undefined> {
  const position = Number(cursor.split('.')[1]);
  if (!Number.isSafeInteger(position)) return undefined;
  const [entry] = await ledger.store.follow(position - 1, 1);
  return entry && cursorAt(authorityId, entry) === cursor ? position : undefined;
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
