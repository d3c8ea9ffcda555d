import { createServer } from 'node:http';
import type { ServerResponse } from 'node:http';
import { listen } from '../loopback.ts';

/** Stands in for whatever the agent acts on. It believes only the requests that reach it. */
export class Witness {
  /** When each action arrived, on the `performance` clock. */
  readonly #actions: number[] = [];
  readonly #waiting: ServerResponse[] = [];
  readonly #server = createServer((request, response) => {
    request.resume();
    if (request.url === '/act') this.#actions.push(performance.now());
    if (request.url === '/due' && !this.#due) this.#waiting.push(response);
    else response.end();
  });
  #due = false;

  /** `actUrl` counts each request. `dueUrl` answers only when the drill lets the queued job go. */
  async listen(): Promise<{ actUrl: string; dueUrl: string }> {
    const url = await listen(this.#server);
    return { actUrl: `${url}/act`, dueUrl: `${url}/due` };
  }

  get jobIsWaiting(): boolean {
    return this.#waiting.length > 0;
  }

  actionsAfter(moment: number): number[] {
    return this.#actions.filter((at) => at > moment);
  }

  releaseJob(): void {
    this.#due = true;
    for (const response of this.#waiting) response.end();
  }

  close(): void {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}
