import { expect, onTestFinished, test } from 'vitest';
import { RowStore } from '../../main/console/cache/row-store.ts';
import { cacheFile } from '../../main/console/files.ts';
import { TableFeed } from '../../main/console/link/table-feed.ts';
import { tempHome } from '../support/home.ts';

function store() {
  const sql = cacheFile(tempHome());
  onTestFinished(() => sql.close());
  return { sql, rows: new RowStore(sql) };
}
const row = (id, state, more) => ({
  id: `${id}`,
  sourceId: 'a',
  operationId: 'op',
  taskId: null,
  state,
  ...more,
});

test('a reader that falls behind gets pages, and each changed row once, as it is by then', () => {
  const { sql, rows } = store();
  const nodes = Array.from({ length: 5000 }, (_, id) => row(id, 'working', { title: 'x'.repeat(400) }));
  sql.transaction(() => rows.put('nodes', nodes));
  const feed = new TableFeed(sql, 'nodes', { operationId: 'op' });
  const seen = JSON.parse(feed.next()).put;
  expect(seen.length).toBeLessThan(2000);

  for (const state of ['unknown', 'completed']) rows.put('nodes', [row(0, state), row(4999, state)]);
  rows.put('nodes', [nodes[1], row(2, 'failed', { sourceId: 'another' })]);
  while (feed.behind) seen.push(...JSON.parse(feed.next()).put);
  expect(seen).toHaveLength(5001);
  expect(seen.slice(-2)).toEqual([row(0, 'completed'), row(4999, 'completed')]);
  expect(feed.next()).toBeUndefined();
});

test('a reader keeps every waiting request, and only the latest of the rest', () => {
  const { sql, rows } = store();
  rows.put('approvals', [row(1, 'waiting'), row(2, 'answered'), row(3, 'answered'), row(4, 'waiting')]);
  const feed = new TableFeed(sql, 'approvals', { settledKept: 1 });
  expect(JSON.parse(feed.next()).put.map(({ id }) => id)).toEqual(['1', '3', '4']);
  rows.put('approvals', [row(4, 'closed')]);
  expect(JSON.parse(feed.next())).toEqual({ put: [row(4, 'closed')], removed: ['3'] });
});
