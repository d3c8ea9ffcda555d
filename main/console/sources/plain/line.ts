import { A2aClient } from '../../../a2a/client.ts';
import type { Connection } from '../../../a2a/connection.ts';

interface Shared {
  client: A2aClient;
  users: number;
}

/** Shares one client between syncing and deliveries, and never closes it under a call that is using it. */
export class Line {
  readonly #connection: Connection;
  #current: Shared | undefined;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async use<T>(signal: AbortSignal, work: (client: A2aClient) => Promise<T>): Promise<T> {
    // Each caller connects for itself, so that a stop never waits on a sync's attempt.
    const shared = this.#current ?? {
      client: await A2aClient.connect(this.#connection, { signal }),
      users: 0,
    };
    this.#current ??= shared;
    shared.users++;
    try {
      return await work(shared.client);
    } finally {
      shared.users--;
      await this.#closeIfUnused(shared);
    }
  }

  /** The next use reads the card again, which may have changed. */
  async hangUp(): Promise<void> {
    const shared = this.#current;
    this.#current = undefined;
    if (shared) await this.#closeIfUnused(shared);
  }

  async #closeIfUnused(shared: Shared): Promise<void> {
    if (shared.users === 0 && shared !== this.#current) await shared.client.close();
  }
}
