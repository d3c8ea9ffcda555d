import type {
  Askable,
  AskBody,
  AskReply,
  CallName,
  FromEngine,
  Link,
  Params,
  Result,
  ToEngine,
} from './contract.ts';
import { MAX_CALL_CHARACTERS } from './contract.ts';

// Every host has these, but this folder is checked without any host's types.
declare function setTimeout(run: () => void, ms: number): unknown;
declare function clearTimeout(timer: unknown): void;

const LONGEST_OUTAGE_MS = 15_000;

export type Caller = <Name extends CallName>(name: Name, params: Params<Name>) => Promise<Result<Name>>;

interface Pending {
  message: ToEngine;
  resolve(result: unknown): void;
  reject(error: Error): void;
  outage?: unknown;
}

/**
 * Typed calls over a link; make one caller for each link. A call that is cut off is repeated when the link
 * comes back, which every call allows, and fails if the link stays down.
 */
export function createCaller(link: Link): Caller {
  const pending = new Map<number, Pending>();
  let lastId = 0;
  let down = false;

  function take(id: number): Pending | undefined {
    const call = pending.get(id);
    clearTimeout(call?.outage);
    pending.delete(id);
    return call;
  }

  function dispatch(call: Pending): void {
    clearTimeout(call.outage);
    if (!down) return link.send(call.message);
    const lost = new Error('Belay’s engine cannot be reached. Check the outbox before you act again.');
    call.outage = setTimeout(() => take(call.message.id)?.reject(lost), LONGEST_OUTAGE_MS);
  }

  function receive(message: FromEngine): void {
    if (message.type === 'reply') take(message.id)?.resolve(message.result);
    else if (message.type === 'failure') take(message.id)?.reject(new Error(message.message));
    else if (message.type === 'tree') link.send({ id: ++lastId, call: 'treeSeen', params: null });
    else if (message.type === 'link' && down !== (message.state === 'down')) {
      down = !down;
      for (const call of pending.values()) dispatch(call);
    }
  }

  link.onMessage(receive);
  return <Name extends CallName>(name: Name, params: Params<Name>) =>
    new Promise<Result<Name>>((resolve, reject) => {
      const call = { message: { id: ++lastId, call: name, params } as ToEngine, resolve, reject };
      if (JSON.stringify(call.message).length >= MAX_CALL_CHARACTERS)
        throw new Error('That is more than 8 MB, which is too much to take at once. Nothing was done.');
      pending.set(call.message.id, call);
      dispatch(call);
    });
}

/** Calls a route of an authority. `id` fills the `:id` in its path. */
export async function ask<Route extends Askable>(
  call: Caller,
  sourceId: string,
  route: Route,
  { id, body }: { id?: string; body?: AskBody<Route> } = {},
): Promise<AskReply<Route>> {
  // It only has to differ between calls, so that one repeated after a lost link changes nothing twice.
  const key = `${Date.now()}-${Math.random().toString(36).slice(2)}`;
  return (await call('ask', { sourceId, route, id, body, key })) as AskReply<Route>;
}

/** The text of a report, in pieces, since the whole may not fit in one string. */
export async function* reportText(call: Caller, { id }: { id: string }): AsyncGenerator<string> {
  for (;;) {
    const { text, done } = await call('readReport', { id });
    yield text;
    if (done) return;
  }
}
