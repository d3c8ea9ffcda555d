import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Changes } from '../../../shared/protocol/rows.ts';
import type { Change, Operation } from '../../../shared/record/state.ts';
import type { EventStream } from '../api/event-stream.ts';
import type { Services } from '../services.ts';
import { Backlog } from './backlog.ts';
import { cursorAt, nextCommit, positionOf } from './cursor.ts';

/** Under steady load, changes are gathered for this long rather than sent commit by commit. */
const GATHER_MS = 15;

/** The rows that a console caches: all that changed since its cursor, then each change as it is committed. */
export async function followChanges(
  services: Services,
  stream: EventStream<Changes>,
  cursor?: string,
): Promise<void> {
  const { ledger } = services;
  const backlog = new Backlog();
  let spoiled = false;
  const note = (changes: Map<Operation, Change[]>): void =>
    changes.forEach((rows, each) => backlog.add(each, rows));
  // The backlog points into memory that a failed commit has spoiled. The reader resumes from its cursor.
  const spoil = (): void => void (spoiled = true);
  ledger.on('committed', note).on('failed', spoil);
  try {
    const position = await positionOf(services, cursor);
    for (const id of await ledger.store.changedAfter(position ?? 0)) {
      await ledger.read(id, (operation) => backlog.addChangedAfter(operation, position ?? 0));
    }
    for (let reset = position === undefined; !stream.signal.aborted; reset = false) {
      await ledger.look(() => spoiled || sendPage(services, stream, backlog, reset));
      if (spoiled) return;
      await stream.drained();
      await (backlog.size > 0 ? setImmediate() : setTimeout(GATHER_MS));
      if (backlog.size === 0) await nextCommit(ledger, stream).then(() => setImmediate());
    }
  } finally {
    ledger.off('committed', note).off('failed', spoil);
  }
}

function sendPage(
  { ledger, authorityId }: Services,
  stream: EventStream<Changes>,
  backlog: Backlog,
  reset: boolean,
): void {
  stream.reauthenticate();
  const page = backlog.takePage();
  const cursor = page.remaining === 0 ? cursorAt(authorityId, ledger.head) : undefined;
  stream.send({ reset: reset || undefined, ...page, cursor, now: ledger.clock() }, cursor);
}
