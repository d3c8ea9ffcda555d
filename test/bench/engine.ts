import { EventEmitter, once } from 'node:events';
import { attach } from '../../main/console/attach.ts';
import { createCaller } from '../../shared/console/caller.ts';
import { ADMIN_TOKEN } from '../support/authority.ts';
import type { Bench } from './bench.ts';

/** `belay web` on a new data folder, and a link to its engine that keeps the overview as a page would. */
export async function startEngine(bench: Bench) {
  const home = bench.folder();
  const web = await bench.serve(home, ['web']);
  const attachment = await attach(home);
  bench.defer(() => attachment.close());
  const link = attachment.link();
  const call = createCaller(link);
  const seen = { sources: [], operations: new Map(), approvals: new Map(), outbox: new Map() };
  const news = new EventEmitter();
  link.onMessage((message) => {
    if (message.type !== 'overview') return;
    seen.sources = message.sources ?? seen.sources;
    for (const table of ['operations', 'approvals', 'outbox'])
      for (const row of message[table]?.put ?? []) seen[table].set(row.id, row);
    news.emit('news');
  });
  await call('watchOverview', null);

  async function until(condition: () => unknown) {
    const signal = AbortSignal.timeout(300_000);
    while (!condition()) await once(news, 'news', { signal });
  }
  const isSynced = ({ freshAt, remaining }) => freshAt !== null && remaining === 0;
  return {
    ...web,
    home,
    call,
    seen,
    until,
    /** Resolves when the cache has all of it. */
    async add({ url }, token = ADMIN_TOKEN) {
      const { id } = await call('addSource', { url, token, name: `source-${new URL(url).port}` });
      await until(() => seen.sources.some((source) => source.id === id && isSynced(source)));
      return id;
    },
    /** Leaves the engine to its pages. */
    detach: () => attachment.close(),
    /** Leaves the data folder with no engine. */
    end: () => attachment.close().then(web.end),
  };
}
