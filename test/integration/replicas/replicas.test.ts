import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ADMIN_TOKEN, refusal, spawnAuthority } from '../../support/authority.ts';
import { listen } from '../../support/http-server.ts';
import { createDatabase, query, startPostgres } from '../../support/postgres.ts';

let postgres, database, replicas, revoker, key;
const revoked = [];
let revokerIsDown = false;

beforeAll(async () => {
  postgres = await startPostgres();
  database = await createDatabase(postgres.url);
  revoker = await listen((request, response) => {
    if (!revokerIsDown) revoked.push(request.url);
    response.writeHead(revokerIsDown ? 503 : 200).end();
  });
  const config = {
    credentials: { legacy: { kind: 'revocable', scope: 'any', webhook: { url: revoker.url } } },
  };
  replicas = await Promise.all([0, 1, 2].map(() => spawnAuthority({ database, config })));
  key = await replicas[0].agent('worker');
}, 120_000);
afterAll(async () => {
  await Promise.all(replicas.map((replica) => replica.close()));
  await Promise.all([postgres.close(), revoker.close()]);
});

const any = (turn) => replicas[turn % replicas.length];
const check = (replica, run) => replica.call('check', run.token, { scope: 'any' });
const delegate = (replica, run) =>
  replica.call('delegate', run.token, { title: 'A part', agent: 'worker', scopes: ['*'] });

test('a stop acknowledged by one replica is refused at once by the others', async () => {
  for (let turn = 0; turn < 60; turn++) {
    const root = await replicas[0].begin();
    const leaf = await any(turn + 1).call('claim', key, {
      grant: (await delegate(any(turn + 2), root)).grant,
    });
    await Promise.all(replicas.map((replica) => check(replica, leaf)));
    await any(turn).stop(root.id);
    const problems = await Promise.all(replicas.map((replica) => refusal(check(replica, leaf))));
    expect(problems.map(({ code }) => code)).toEqual(['stopped', 'stopped', 'stopped']);
  }
});

test('a removed person is refused at once everywhere', async () => {
  const token = await replicas[0].user('viewer@example.com', 'viewer');
  await replicas[1].call('me', token);
  await replicas[2].admin('removeUser', {}, 'viewer@example.com');
  expect(await refusal(replicas[1].call('me', token))).toMatchObject({ status: 401 });
});

test('limits hold across replicas, and the feed skips nothing', async () => {
  const root = await replicas[0].begin({ limits: { descendants: 100 } });
  const followed = (async () => {
    const seen = [];
    for await (const { stream, seq } of replicas[1].client.follow('events', { bearer: ADMIN_TOKEN })) {
      if (stream === root.id && seen.push(seq) === 102) break;
    }
    return seen;
  })();
  const results = await Promise.allSettled(
    Array.from({ length: 500 }, (_, turn) => delegate(any(turn), root)),
  );
  expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(100);
  expect(results.filter(({ reason }) => reason?.problem.code === 'limit_exceeded')).toHaveLength(400);
  expect(await followed).toEqual(Array.from({ length: 102 }, (_, seq) => seq));
});

test('a lease that is renewed at one replica does not lapse at another', async () => {
  const run = await replicas[0].begin({ leaseSeconds: 3 });
  for (let turn = 0; turn < 20; turn++) await Promise.all([check(replicas[2], run), setTimeout(250)]);
  await check(replicas[1], run);
  await expect.poll(async () => (await replicas[0].status(run.id)).nodes[0].state).toBe('unknown');
});

test('background work is taken over when its replica dies', async () => {
  for (const [turn, dying] of replicas.entries()) {
    const run = await replicas[0].begin();
    await dying.call('credential', run.token, { name: 'legacy', token: 'session' });
    revokerIsDown = true;
    await dying.stop(run.id);
    await dying.kill();
    revokerIsDown = false;
    await expect.poll(async () => (await any(turn + 1).status(run.id)).nodes[0].credentials).toBe('revoked');
    await dying.start();
  }
  expect(revoked.length).toBeGreaterThanOrEqual(3);
});

test('killing replicas and PostgreSQL under load loses nothing and admits nothing that it should not', async () => {
  const root = await replicas[0].begin({
    leaseSeconds: 3600,
    limits: { children: 250_000, descendants: 250_000 },
  });
  const stopped = await replicas[0].begin({ leaseSeconds: 3600 });
  await replicas[0].stop(stopped.id);
  const acknowledged = [];
  let [loading, escapes] = [true, 0];
  async function load(worker) {
    for (let turn = worker; loading; turn++) {
      await delegate(any(turn), root).then(
        ({ id }) => acknowledged.push(id),
        () => setTimeout(20),
      );
      await check(any(turn), stopped).then(
        () => escapes++,
        () => {},
      );
    }
  }
  const progress = () =>
    expect
      .poll(
        (
          (from) => () =>
            acknowledged.length - from
        )(acknowledged.length),
      )
      .toBeGreaterThan(50);
  const workers = Array.from({ length: 9 }, (_, worker) => load(worker));
  try {
    for (const replica of replicas) {
      await progress();
      await replica.kill();
      await progress();
      await replica.start();
      await postgres.crash();
      for (const each of replicas)
        expect(await refusal(check(each, root))).toMatchObject({ code: 'storage_failed' });
      await postgres.start();
    }
    await progress();
  } finally {
    loading = false;
    await Promise.all(workers);
  }
  const views = await Promise.all(
    replicas.map(async (replica) => (await replica.status(root.id)).nodes.map(({ id }) => id)),
  );
  expect(acknowledged.filter((id) => !new Set(views[0]).has(id))).toEqual([]);
  expect([views[1], views[2], escapes]).toEqual([views[0], views[0], 0]);
  const { rows } = await query(database, 'SELECT max(position) - count(*) AS gaps FROM entries');
  expect(rows).toEqual([{ gaps: '0' }]);
}, 120_000);
