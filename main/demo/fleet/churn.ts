import { setTimeout as sleep } from 'node:timers/promises';
import { AuthorityRefusal } from '../../client/authority-client.ts';
import type { Crew, Worker } from './crew.ts';

const ROUND_MS = 50;
const PARKED_ROUNDS = 10;
/** Shares no factor with a likely number of workers, so that the changes are spread over the whole tree. */
const STRIDE = 7919;

/** Keeps tasks changing: each in turn waits half a second for its caller, then works again. */
export class Churn {
  /** Changes that the authority has taken. */
  updates = 0;
  readonly #crew: Crew;
  readonly #workers: Worker[];
  readonly #parked: Worker[][] = [];
  #next = 0;

  constructor(crew: Crew, workers: Worker[]) {
    this.#crew = crew;
    this.#workers = workers;
  }

  /** Runs until the crew closes. Under load it falls below `rate`, in updates a second, and builds no backlog. */
  async run(rate: number): Promise<void> {
    const size = Math.min(Math.ceil((rate * ROUND_MS) / 2000), this.#workers.length);
    while (!this.#crew.closed.aborted) {
      await Promise.allSettled([sleep(ROUND_MS), this.#wake(), this.#park(size)]);
    }
  }

  async #park(size: number): Promise<void> {
    const turn = Array.from({ length: size }, () => {
      this.#next = (this.#next + STRIDE) % this.#workers.length;
      return this.#workers[this.#next];
    });
    const working = [...new Set(turn)].filter((worker): worker is Worker => Boolean(worker?.token));
    this.#parked.push(working);
    await this.#crew.finish(working, 'input-required');
    this.updates += working.length;
  }

  async #wake(): Promise<void> {
    const due = this.#parked.length < PARKED_ROUNDS ? [] : (this.#parked.shift() ?? []);
    const waking = due.map(async (worker) => {
      try {
        await this.#crew.wake(worker);
        this.updates++;
      } catch (error) {
        // One on hold tries again. One that was stopped is left to its order.
        if (error instanceof AuthorityRefusal && error.problem.retryable) this.#parked.at(-1)?.push(worker);
      }
    });
    await Promise.all(waking);
  }
}
