import { isDeepStrictEqual } from 'node:util';
import type { Action } from '../../shared/console/actions.ts';
import type { NewSource } from '../../shared/console/contract.ts';
import type { OutboxRow, Source, TreeNode } from '../../shared/console/rows.ts';
import { isUnsent } from '../../shared/console/wording.ts';
import { Secrets } from '../platform/secrets.ts';
import { DamagedDatabase } from '../platform/sql.ts';
import { CacheWriter } from './cache/cache-writer.ts';
import { Cache } from './cache/cache.ts';
import { DemoControls } from './demo-controls.ts';
import { warn } from './errors.ts';
import { cacheFile, outboxFile } from './files.ts';
import { draftsFor } from './outbox/drafts.ts';
import { Outbox } from './outbox/outbox.ts';
import { Settings } from './sources/settings.ts';
import { Sources } from './sources/sources.ts';
import { atMost } from './waiting.ts';

/** How long a call waits for a source. The work goes on afterwards. */
const SEND_WAIT_MS = 15_000;
const REFRESH_WAIT_MS = 10_000;
const SYNC_WAIT_MS = 60_000;
const FIRST_ROWS_WAIT_MS = 10_000;

/** The console's state and what can be done to it. Only the holder of the data folder's lock makes one. */
export class Engine {
  readonly cache: Cache;
  readonly writer: CacheWriter;
  readonly outbox: Outbox;
  readonly sources: Sources;
  readonly demo: DemoControls;
  /** The operation whose tree each link is watching. */
  readonly watched = new Map<object, string>();
  readonly #closed = new AbortController();

  constructor(home: string) {
    const durable = outboxFile(home);
    const settings = new Settings(durable);
    this.cache = new Cache(cacheFile(home, () => this.#rebuildCache()));
    this.writer = new CacheWriter(this.cache);
    this.outbox = new Outbox(durable);
    this.sources = new Sources({
      cache: this.cache,
      writer: this.writer,
      outbox: this.outbox,
      settings,
      secrets: new Secrets(home),
      watchedOperations: () => [...new Set(this.watched.values())],
    });
    this.demo = new DemoControls(home, this.sources, this.outbox, settings.memory('demo'));
    this.outbox.on('changed', (row) => this.#showStop(row));
  }

  start(): void {
    this.#survivingDamage(() => this.sources.start());
    void this.demo.follow();
  }

  act(id: string, action: Action): OutboxRow {
    const earlier = this.outbox.row(id);
    if (earlier) {
      if (isDeepStrictEqual(earlier.action, JSON.parse(JSON.stringify(action)))) return earlier;
      throw new Error(`The outbox already has a different action with the id ${id}.`);
    }
    const drafts = draftsFor(this.cache, id, action);
    const runners = drafts.map((draft) => this.sources.get(draft.sourceId));
    this.outbox.add(drafts);
    const row = this.outbox.known(id);
    for (const runner of runners) runner.sender.pump();
    return row;
  }

  async send(id: string): Promise<OutboxRow> {
    const sendOne = async (row: OutboxRow): Promise<void> => {
      const runner = this.sources.get(row.sourceId);
      if (isUnsent(row)) await atMost(SEND_WAIT_MS, runner.sender.sendRow(row.id));
      const { attempts, state } = this.outbox.known(row.id);
      if (attempts > 0 && !isUnsent({ state })) await atMost(REFRESH_WAIT_MS, runner.refresh());
    };
    await Promise.all(this.outbox.group(id).map(sendOne));
    return this.outbox.known(id);
  }

  /** A stop that spans sources is withdrawn from all of them, or from none. */
  withdraw(id: string): OutboxRow {
    this.outbox.sql.transaction(() => {
      for (const row of this.outbox.group(id)) this.outbox.withdraw(row.id);
    });
    return this.outbox.known(id);
  }

  async sync(): Promise<Source[]> {
    const each = this.sources.all().map(async (runner) => {
      await runner.sender.sendAll();
      await runner.refresh();
    });
    await atMost(SYNC_WAIT_MS, Promise.all(each));
    return this.sources.rows();
  }

  async addSource(request: NewSource): Promise<Source> {
    const runner = await this.sources.add(request);
    await atMost(FIRST_ROWS_WAIT_MS, runner.loaded());
    return runner.row;
  }

  async watchTask(sourceId: string, taskId: string): Promise<TreeNode> {
    const runner = this.sources.get(sourceId);
    const source = await runner.source();
    if (source.watch) await source.watch(taskId, this.#closed.signal);
    else await atMost(REFRESH_WAIT_MS, runner.refresh());
    const nodes = this.cache.withTaskId('nodes', taskId);
    const governed = source.watch && nodes.find(({ level }) => level !== 'observed');
    const node = nodes.find((each) => each.sourceId === sourceId) ?? governed;
    if (!node) throw new Error(`${runner.config.name} has no task ${taskId}.`);
    return node;
  }

  async checkCache(): Promise<void> {
    this.#survivingDamage(() => this.cache.sql.check());
    await this.sources.settled();
  }

  async close(): Promise<void> {
    this.#closed.abort();
    this.demo.close();
    await this.sources.close();
    this.cache.sql.close();
    this.outbox.sql.close();
  }

  /** Runs after the outbox's transaction, which trouble with the cache must not undo. */
  #showStop({ kind, operationId }: OutboxRow): void {
    if (kind !== 'stop' || operationId === null) return;
    Promise.resolve()
      .then(() => this.writer.rows.touch(operationId))
      .catch(warn);
  }

  #rebuildCache(): void {
    this.cache.sql.discard();
    this.writer.rows.emit('cleared');
    this.sources.reload(this.sources.all()).catch(warn);
  }

  /** Damage that the work finds has the cache replaced, so the second try starts from an empty one. */
  #survivingDamage(work: () => unknown): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof DamagedDatabase && error.file === this.cache.sql.file)) throw error;
      work();
    }
  }
}
