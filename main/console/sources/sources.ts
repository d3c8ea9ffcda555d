import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import pLimit from 'p-limit';
import type { NewSource } from '../../../shared/console/contract.ts';
import type { Source as SourceRow } from '../../../shared/console/rows.ts';
import { isLoopback, pastedUrl } from '../../a2a/address.ts';
import { warn } from '../errors.ts';
import { identify } from './kinds.ts';
import type { RunnerParts } from './runner.ts';
import { Runner } from './runner.ts';
import type { SourceConfig } from './settings.ts';
import type { Connection } from './source.ts';

const MAX_SOURCES = 200;

/** A token as people paste it: with a line ending, or with the header's first word. */
function pastedToken(pasted: string): string {
  const token = pasted.trim().replace(/^bearer\s+/i, '');
  if (/^[ -~]*$/.test(token)) return token;
  throw new Error('The token has a line break, or another character that HTTP cannot carry.');
}

export function connectionOf({
  url: pasted,
  token = '',
  settings = {},
  secrets = {},
}: NewSource): Connection {
  const url = pastedUrl(pasted);
  const bearer = pastedToken(token);
  const all = bearer ? { ...secrets, token: bearer } : secrets;
  if (Object.keys(all).length > 0 && url.protocol !== 'https:' && !isLoopback(url)) {
    throw new Error(`A token is not sent to ${url.host} over plain HTTP. Use its https:// address.`);
  }
  return { url: url.href, settings, secrets: all };
}

/** The sources of one data folder, each with its runner. */
export class Sources extends EventEmitter<{ changed: [] }> {
  readonly #parts: RunnerParts;
  readonly #runners = new Map<string, Runner>();
  /** Runners are replaced one at a time, so two never send for the same source. */
  readonly #inTurn = pLimit(1);
  readonly #closed = new AbortController();

  constructor(parts: Omit<RunnerParts, 'statusChanged'>) {
    super();
    this.setMaxListeners(0);
    this.#parts = { ...parts, statusChanged: () => void this.emit('changed') };
  }

  start(): void {
    for (const config of this.#parts.settings.sources()) if (!this.#runners.has(config.id)) this.#run(config);
  }

  all(): Runner[] {
    return [...this.#runners.values()];
  }

  rows(): SourceRow[] {
    return this.all().map((runner) => runner.row);
  }

  get(id: string): Runner {
    const runner = this.#runners.get(id);
    if (!runner) throw new Error(`There is no source ${id}.`);
    return runner;
  }

  /** The same name and address again update the source's settings and secrets. */
  async add(request: NewSource): Promise<Runner> {
    const { secrets, ...found } = await identify(connectionOf(request), this.#closed.signal);
    return this.#inTurn(async () => {
      const config = this.#configFor(found, request.name?.trim());
      if (Object.keys(secrets).length > 0) {
        const formerly = config.secretsIn;
        config.secretsIn = await this.#parts.secrets.write(config.id, JSON.stringify(secrets));
        if (formerly && formerly !== config.secretsIn)
          await this.#parts.secrets.remove(config.id, formerly).catch(warn);
      }
      this.#parts.settings.save(config);
      await this.#runners.get(config.id)?.close();
      return this.#run(config);
    });
  }

  remove(id: string): Promise<void> {
    return this.#inTurn(async () => {
      const config = this.#runners.get(id)?.config;
      if (!config) return;
      const { outbox, settings, writer, secrets } = this.#parts;
      await this.get(id).close();
      writer.commit(id, { reset: true });
      outbox.sql.transaction(() => {
        outbox.abandon(id, 'withdrawn', `Its source, ${config.name}, was removed.`);
        settings.remove(id);
      });
      this.#runners.delete(id);
      this.emit('changed');
      if (config.secretsIn) await secrets.remove(id, config.secretsIn);
    });
  }

  /** Drops what is cached from these sources, and reads them again from the start. */
  reload(runners: Runner[]): Promise<void> {
    const ids = runners.map((runner) => runner.config.id);
    // At once, so that no cursor is saved without the rows before it.
    for (const runner of runners) runner.disconnect();
    return this.#inTurn(async () => {
      const configs = ids.flatMap((id) => this.#runners.get(id)?.config ?? []);
      await Promise.all(configs.map(({ id }) => this.get(id).close()));
      for (const config of configs) {
        this.#parts.writer.commit(config.id, { reset: true });
        this.#run(config);
      }
    });
  }

  /** Resolves when no source is being added, removed or reloaded. */
  async settled(): Promise<void> {
    await this.#inTurn(() => undefined);
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#inTurn(() => Promise.all(this.all().map((runner) => runner.close())));
  }

  #run(config: SourceConfig): Runner {
    this.#closed.signal.throwIfAborted();
    this.#parts.outbox.recover(config.id);
    const runner = new Runner(config, this.#parts);
    this.#runners.set(config.id, runner);
    this.emit('changed');
    return runner;
  }

  #configFor(found: Omit<SourceConfig, 'id' | 'secretsIn'>, givenName: string | undefined): SourceConfig {
    const others = this.all().map((runner) => runner.config);
    const name = givenName || found.name;
    const same = others.find((other) => other.url === found.url && other.name === name);
    if (same) return { ...same, ...found, name };
    const twin = others.find((other) => other.fingerprint === found.fingerprint);
    if (twin)
      throw new Error(
        `That is already a source, named ${twin.name}. To change its token, add it under that name.`,
      );
    if (others.length >= MAX_SOURCES) throw new Error(`A console takes at most ${MAX_SOURCES} sources.`);
    const taken = new Set(others.map((other) => other.name));
    if (givenName && taken.has(name))
      throw new Error(`Another source is named ${name}. Choose a different name.`);
    let unique = name;
    for (let number = 2; taken.has(unique); number++) unique = `${name} ${number}`;
    return { ...found, id: randomUUID(), name: unique, secretsIn: null };
  }
}
