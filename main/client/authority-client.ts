import { createParser } from 'eventsource-parser';
import { Agent } from 'undici';
import type { Dispatcher } from 'undici';
import { routes } from '../../shared/protocol/routes.ts';
import type {
  BodyInput,
  CallName,
  Problem,
  Reply,
  RouteName,
  StreamName,
} from '../../shared/protocol/routes.ts';
import { HEARTBEAT_MS } from '../../shared/protocol/rows.ts';

const CALL_TIMEOUT_MS = 10_000;
const MISSED_HEARTBEATS = 3;

/** The authority answered, and said no. Any other error leaves the outcome of a write unknown. */
export class AuthorityRefusal extends Error {
  override readonly name = 'AuthorityRefusal';
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

export interface CallOptions {
  bearer: string;
  /** Fills `:id` in the route's path. */
  id?: string;
  idempotencyKey?: string;
  signal?: AbortSignal;
  timeoutMs?: number;
}

export interface FollowOptions {
  bearer: string;
  cursor?: string;
  signal?: AbortSignal;
}

/** One attempt for each call: whether to try again is the caller's decision. */
export class AuthorityClient {
  readonly #origin: string;
  readonly #prefix: string;
  readonly #dispatcher: Dispatcher;

  /** The default dispatcher has no connection limit, so a stop never queues behind a stream. */
  constructor(url: string, dispatcher: Dispatcher = new Agent()) {
    const base = new URL(url);
    this.#origin = base.origin;
    this.#prefix = base.pathname.replace(/\/$/, '');
    this.#dispatcher = dispatcher;
  }

  async call<Name extends CallName>(
    name: Name,
    body: BodyInput<Name>,
    options: CallOptions,
  ): Promise<Reply<Name>> {
    const headers = { 'content-type': 'application/json', 'idempotency-key': options.idempotencyKey };
    const response = await this.#request(name, headers, JSON.stringify(body), options);
    return (await response.json()) as Reply<Name>;
  }

  /** Yields each message of a stream. It throws when heartbeats stop, even if the socket stays open. */
  async *follow<Name extends StreamName>(name: Name, options: FollowOptions): AsyncGenerator<Reply<Name>> {
    const headers = { accept: 'text/event-stream', 'last-event-id': options.cursor };
    const timeoutMs = HEARTBEAT_MS * MISSED_HEARTBEATS;
    const response = await this.#request(name, headers, undefined, { ...options, timeoutMs });
    const messages: string[] = [];
    const parser = createParser({ onEvent: (event) => messages.push(event.data) });
    const decoder = new TextDecoder();
    for await (const chunk of response) {
      parser.feed(decoder.decode(chunk as Buffer, { stream: true }));
      for (const data of messages.splice(0)) yield JSON.parse(data) as Reply<Name>;
    }
  }

  async close(): Promise<void> {
    await this.#dispatcher.destroy();
  }

  async #request(
    name: RouteName,
    headers: Record<string, string | undefined>,
    body: string | undefined,
    { bearer, id = '', signal, timeoutMs = CALL_TIMEOUT_MS }: CallOptions,
  ): Promise<Dispatcher.ResponseData['body']> {
    const { method, path } = routes[name];
    const response = await this.#dispatcher.request({
      origin: this.#origin,
      path: this.#prefix + path.replace(':id', encodeURIComponent(id)),
      method,
      headers: { ...headers, authorization: `Bearer ${bearer}` },
      body,
      signal,
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
    });
    if (response.statusCode === 200) return response.body;
    if (String(response.headers['content-type']).startsWith('application/problem+json')) {
      const problem = (await response.body.json()) as Problem;
      // After an internal error the write may or may not have happened, so it is no refusal.
      if (problem.code !== 'internal' && typeof problem.code === 'string')
        throw new AuthorityRefusal(problem);
    }
    await response.body.dump();
    throw new Error(`${this.#origin} answered HTTP ${response.statusCode}`);
  }
}
