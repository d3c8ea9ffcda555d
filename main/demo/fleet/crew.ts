import { setTimeout as sleep } from 'node:timers/promises';
import type { Orders } from '../../../shared/protocol/control.ts';
import { MAX_BATCH } from '../../../shared/protocol/fields.ts';
import type { BodyInput, CallName, Reply, Run } from '../../../shared/protocol/routes.ts';
import type { RunEnding } from '../../../shared/record/facts.ts';
import { MAX_LEASE_SECONDS } from '../../../shared/record/limits.ts';
import { AuthorityClient, AuthorityRefusal } from '../../client/authority-client.ts';

const RENEW_EVERY_MS = (MAX_LEASE_SECONDS * 1000) / 4;
const REDIAL_MS = 1000;
const CALL_TIMEOUT_MS = 60_000;
const TTL_SECONDS = 7 * 24 * 3600;

/** A simulated task. `token` is that of its open run, if it has one. */
export interface Worker {
  readonly id: string;
  readonly agent: string;
  readonly taskId: string;
  readonly scopes: string[];
  token: string | null;
}

/** Simulated agents. They do no work, but tell the authority what guards would, and obey its orders. */
export class Crew {
  readonly #client: AuthorityClient;
  readonly #adminToken: string;
  readonly #keys = new Map<string, string>();
  readonly #workers = new Map<string, Worker>();
  readonly #stopped = new Set<string>();
  readonly #closing = new AbortController();
  readonly #renewal = setInterval(() => void this.#renew().catch(() => {}), RENEW_EVERY_MS);
  #tasks = 0;

  constructor(authority: string, adminToken: string) {
    this.#client = new AuthorityClient(authority);
    this.#adminToken = adminToken;
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** Registers the agents, and opens a control stream for each. */
  async hire(names: readonly string[]): Promise<void> {
    for (const name of names) {
      this.#keys.set(name, (await this.call('addAgent', this.#adminToken, { name })).key);
      void this.#listen(name);
    }
  }

  call<Name extends CallName>(
    name: Name,
    bearer: string | null,
    body: BodyInput<Name>,
    id?: string,
  ): Promise<Reply<Name>> {
    return this.#client.call(name, body, { bearer: bearer ?? '', id, timeoutMs: CALL_TIMEOUT_MS });
  }

  async open(operation: BodyInput<'openOperation'>): Promise<Worker> {
    const body = { ttlSeconds: TTL_SECONDS, leaseSeconds: MAX_LEASE_SECONDS, ...operation };
    return this.#claim(body.agent, (await this.call('openOperation', this.#adminToken, body)).grant);
  }

  async delegate(parent: Worker, agent: string, title: string): Promise<Worker> {
    const { grant } = await this.call('delegate', parent.token, { agent, title, scopes: parent.scopes });
    return this.#claim(agent, grant);
  }

  /** Ends the open run of each worker that has one. */
  async finish(workers: Worker[], state: RunEnding): Promise<void> {
    await this.#report(workers, (part) => ({ finish: returns(part, state) }));
  }

  /** Opens another run of a parked task. */
  async wake(worker: Worker, resume?: string): Promise<Reply<'openRun'>> {
    const run = await this.call('openRun', this.#keyOf(worker.agent), { taskId: worker.taskId, resume });
    worker.token = run.token;
    // A stop order can overtake the reply that admits a run.
    if (this.#stopped.has(worker.id)) await this.finish([worker], 'canceled');
    return run;
  }

  /** Leaves the worker's lease to lapse and its orders unanswered, as if its machine were gone. */
  abandon(worker: Worker): void {
    this.#workers.delete(worker.id);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearInterval(this.#renewal);
    await this.#client.close();
  }

  #keyOf(agent: string): string | null {
    return this.#keys.get(agent) ?? null;
  }

  async #claim(agent: string, grant: string): Promise<Worker> {
    const taskId = `task-${++this.#tasks}`;
    const { id, token, scopes }: Run = await this.call('claim', this.#keyOf(agent), { grant, taskId });
    const worker = { id, agent, taskId, scopes, token };
    this.#workers.set(id, worker);
    return worker;
  }

  async #report(workers: Worker[], bodyOf: (part: Worker[]) => BodyInput<'report'>): Promise<void> {
    const reports = [...Map.groupBy(workers, ({ agent }) => agent)].map(async ([agent, own]) => {
      while (own.length > 0) await this.call('report', this.#keyOf(agent), bodyOf(own.splice(0, MAX_BATCH)));
    });
    await Promise.all(reports);
  }

  #renew(): Promise<void> {
    const running = [...this.#workers.values()].filter(({ token }) => token);
    return this.#report(running, (part) => ({ renew: part.flatMap(({ token }) => token ?? []) }));
  }

  async #listen(agent: string): Promise<void> {
    while (!this.closed.aborted) {
      try {
        for await (const orders of this.#client.follow('control', { bearer: this.#keyOf(agent) ?? '' })) {
          // An order that fails comes again.
          await this.#obey(agent, orders).catch(() => {});
        }
      } catch (error) {
        if (error instanceof AuthorityRefusal && !error.problem.retryable) return;
      }
      await sleep(REDIAL_MS, undefined, { ref: false });
    }
  }

  async #obey(agent: string, { stop, resume, start }: Orders): Promise<void> {
    for (const { id } of stop) this.#stopped.add(id);
    await this.#report(
      stop.flatMap(({ id }) => this.#workers.get(id) ?? []),
      (part) => ({
        cancelled: part.map(({ id }) => ({ id, outcome: 'acknowledged' })),
        finish: returns(part, 'canceled'),
      }),
    );
    for (const { grant } of start) await this.#claim(agent, grant);
    for (const { id, requestId } of resume) {
      const worker = this.#workers.get(id);
      if (worker) await this.#resume(worker, requestId);
    }
  }

  async #resume(worker: Worker, requestId: string): Promise<void> {
    const { request, ticket } = await this.wake(worker, requestId);
    if (ticket && request?.decision?.answer === 'approve') {
      const id = request.effectId ?? '';
      await this.call('startEffect', ticket, { args: request.proposal?.args }, id);
      await this.call('reportEffect', ticket, { outcome: 'done' }, id);
    }
    await this.finish([worker], 'completed');
  }
}

function returns(workers: Worker[], state: RunEnding): { token: string; state: RunEnding }[] {
  const finishes = workers.flatMap(({ token }) => (token ? [{ token, state }] : []));
  for (const worker of workers) worker.token = null;
  return finishes;
}
