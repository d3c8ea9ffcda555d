import type { Socket } from 'node:net';
import split from 'split2';
import type { FromEngine, Link, ToEngine } from '../../../shared/console/contract.ts';
import { warn } from '../errors.ts';
import { pause } from '../waiting.ts';

const RETRY_AFTER_FAILURE_MS = 2000;

/** A link that connects again whenever its engine goes. What is sent while it is down is dropped. */
export class SocketLink implements Link {
  readonly #listeners = new Set<(message: FromEngine) => void>();
  readonly #closed = new AbortController();
  /** Messages sent before the first connection. */
  #early: string[] | undefined = [];
  #socket: Socket | undefined;

  constructor(connect: (signal: AbortSignal) => Promise<Socket>, detached: AbortSignal) {
    void this.#run(connect, AbortSignal.any([detached, this.#closed.signal]));
  }

  send(message: ToEngine): void {
    const line = `${JSON.stringify(message)}\n`;
    if (this.#socket) this.#socket.write(line);
    else this.#early?.push(line);
  }

  onMessage(listener: (message: FromEngine) => void): () => void {
    this.#listeners.add(listener);
    const socket = this.#socket;
    queueMicrotask(() => {
      if (socket && socket === this.#socket && this.#listeners.has(listener))
        listener({ type: 'link', state: 'up' });
    });
    return () => void this.#listeners.delete(listener);
  }

  close(): void {
    this.#closed.abort();
  }

  async #run(connect: (signal: AbortSignal) => Promise<Socket>, signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => this.#socket?.destroy());
    while (!signal.aborted) {
      try {
        const socket = await connect(signal);
        if (signal.aborted) socket.destroy();
        else await this.#use(socket);
        if (!signal.aborted) this.#emit({ type: 'link', state: 'down' });
      } catch (error) {
        if (!signal.aborted) warn(error);
        await pause(RETRY_AFTER_FAILURE_MS, signal);
      }
    }
  }

  async #use(socket: Socket): Promise<void> {
    const drop = (): void => void socket.destroy();
    const closed = new Promise((resolve) => socket.on('error', drop).once('close', resolve));
    socket
      .pipe(split(JSON.parse))
      .on('error', drop)
      .on('data', (message: FromEngine) => this.#emit(message));
    this.#socket = socket;
    for (const line of this.#early ?? []) socket.write(line);
    this.#early = undefined;
    this.#emit({ type: 'link', state: 'up' });
    await closed;
    this.#socket = undefined;
  }

  #emit(message: FromEngine): void {
    for (const listener of this.#listeners) listener(message);
  }
}
