import { join } from 'node:path';
import Database from 'better-sqlite3';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { refusal, startTestAuthority } from '../../support/authority.ts';
import { query } from '../../support/postgres.ts';

let authority;
beforeEach(async () => void (authority = await startTestAuthority({ config: { retentionDays: 1 } })));
afterEach(() => authority.close());

async function sql(text) {
  if (authority.database) return (await query(authority.database, text)).rows;
  const database = new Database(join(authority.home, 'authority/authority.sqlite'));
  const statement = database.prepare(text);
  const rows = statement.reader ? statement.all() : statement.run();
  database.close();
  return rows;
}
const wholeSnapshots = async () => (await sql('SELECT id FROM snapshots WHERE page = -1')).length;

/** Parks and wakes each task once, which is two entries for each. */
async function churn(tasks) {
  const key = await authority.agent('worker');
  const finish = tasks.map(({ token }) => ({ token, state: 'input-required' }));
  await authority.call('report', key, { finish });
  const wake = async (task) =>
    Object.assign(task, await authority.call('openRun', key, { taskId: task.taskId }));
  await Promise.all(tasks.map(wake));
}

async function growTasks(root, count) {
  const grow = async (taskId) => ({ ...(await authority.child(root, { taskId })), taskId });
  return Promise.all(Array.from({ length: count }, (_none, index) => grow(`task-${index}`)));
}

test('a long log starts from its snapshot, or without one that is damaged, and retention erases it', async () => {
  const root = await authority.begin({ leaseSeconds: 3600 });
  const [stopped, held, ...tasks] = await growTasks(root, 102);
  await authority.call('declareEffect', held.token, { action: 'pay', scope: 's', args: { amount: 40 } });
  const { holdId } = await authority.admin('hold', { reason: 'A test' }, held.id);
  const early = authority.clock();
  authority.advance(1);
  for (let round = 0; round < 50; round++) await churn(tasks);
  await expect.poll(wholeSnapshots).toBe(1);
  await authority.stop(stopped.id);
  await expect
    .poll(() => authority.status(stopped.id))
    .toMatchObject({ nodes: [{ cancellation: 'unreachable' }] });
  const before = await authority.status(root.id);

  // An entry that cannot be parsed shows whether the log before the snapshot is read.
  const spoil = (link) => sql(`UPDATE entries SET link = ${link} WHERE stream = '${root.id}' AND seq = 5000`);
  await authority.restart(() => spoil(`'x' || link`));
  expect(await authority.status(root.id)).toEqual(before);
  expect((await authority.admin('asOf', { at: authority.clock() }, root.id)).nodes).toEqual(before.nodes);

  await spoil('substr(link, 2)');
  expect((await authority.admin('asOf', { at: early }, root.id)).operation.updatedAt).toBeLessThanOrEqual(
    early,
  );

  await authority.restart(() => sql('UPDATE snapshots SET body = substr(body, 1, 100) WHERE page = 0'));
  expect(await authority.status(root.id)).toEqual(before);

  expect(await refusal(authority.call('check', stopped.token, { scope: 's' }))).toMatchObject({
    code: 'stopped',
  });
  await authority.admin('release', { holdId, reason: 'A test' }, held.id);
  await authority.stop(root.id);
  const finish = [root, stopped, held, ...tasks].map(({ token }) => ({ token, state: 'canceled' }));
  await authority.call('report', await authority.agent('worker'), { finish });
  // Nothing may be left to log once the clock has moved, or the operation would count as recent.
  await expect
    .poll(() => authority.status(root.id))
    .toMatchObject({ verdict: 'contained', stopped: { refusedAfterStop: 1 } });
  await expect.poll(() => sql(`SELECT wake_at FROM operations`)).toEqual([{ wake_at: null }]);
  authority.advance(2 * 86_400);
  await expect.poll(() => sql('SELECT page FROM snapshots')).toEqual([]);
});

test("a node's history comes in pages, with each entry once", async () => {
  const root = await authority.begin({ leaseSeconds: 3600 });
  const tasks = await growTasks(root, 3);
  for (let round = 0; round < 4; round++) await churn(tasks);
  const { holdId } = await authority.admin('hold', { reason: 'A test' }, root.id);
  await authority.admin('release', { holdId, reason: 'A test' }, root.id);
  await churn(tasks);
  await authority.restart();

  const rerun = ['run-opened', 'run-returned'];
  const expected = [...rerun, 'released', ...rerun, ...rerun, ...rerun, ...rerun, 'run-opened', 'delegated'];
  for (const limit of [1, 2, 3, 100]) {
    const rows = [];
    for (let page; page?.length !== 0; rows.push(...page))
      page = await authority.admin('history', { limit, before: rows.at(-1)?.position }, tasks[1].id);
    expect(rows.map(({ type }) => type)).toEqual(expected);
    expect(new Set(rows.map(({ nodeId }) => nodeId))).toEqual(new Set([tasks[1].id, root.id]));
  }
});
