import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { Operation } from '../../../shared/record/state.ts';
import { owns } from '../people/roles.ts';

const LINGER_MS = 2000;

/** One open stream of server-sent events. */
export class EventStream<Message> {
  readonly signal: AbortSignal;
  /** Throws once the caller's token is no longer good. */
  readonly reauthenticate: () => void;
  /** The reader, if they may see only their own operations. */
  readonly owner: string | undefined;
  readonly #response: ServerResponse;

  constructor(response: ServerResponse, reauthenticate: () => void, owner?: string) {
    const closed = new AbortController();
    this.signal = closed.signal;
    this.reauthenticate = reauthenticate;
    this.owner = owner;
    this.#response = response.once('close', () => closed.abort());
    response.writeHead(200, {
      'content-type': 'text/event-stream',
      'cache-control': 'no-store',
      'x-accel-buffering': 'no',
    });
    response.flushHeaders();
  }

  /** The reader has not yet taken what was sent. */
  get congested(): boolean {
    return this.#response.writableNeedDrain;
  }

  sees(operation: Operation): boolean {
    return this.owner === undefined || owns(this.owner, operation);
  }

  send(message: Message, id?: string): void {
    this.#response.write(`${id ? `id: ${id}\n` : ''}data: ${JSON.stringify(message)}\n\n`);
  }

  comment(): void {
    this.#response.write(':\n\n');
  }

  async drained(): Promise<void> {
    if (this.congested) await once(this.#response, 'drain', { signal: this.signal });
  }

  /** What was sent still goes out, unless the reader does not take it. */
  end(): void {
    setTimeout(() => this.#response.destroy(), LINGER_MS).unref();
    this.#response.socket?.destroySoon();
  }
}
