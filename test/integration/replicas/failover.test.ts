import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { AuthorityClient, AuthorityRefusal } from '../../../main/client/authority-client.ts';
import { ADMIN_TOKEN, api, deadUrl, spawnAuthority } from '../../support/authority.ts';
import { serveGuarded, startLink, untilAborted } from '../../support/guarded-agent.ts';
import { createDatabase, query } from '../../support/postgres.ts';

let database, replicas;
const role = `replica_${process.pid}`;

beforeAll(async () => {
  database = await createDatabase();
  await query(database, `CREATE ROLE ${role} LOGIN SUPERUSER`);
  // The first has a database account of its own, so that it alone can be cut off.
  const databases = [database.replace('belay@', `${role}@`), database, database];
  replicas = await Promise.all(databases.map((each) => spawnAuthority({ database: each })));
}, 120_000);
afterAll(() => Promise.all(replicas.map((replica) => replica.close())));

async function cutOffFirst() {
  await query(database, `ALTER ROLE ${role} NOLOGIN`);
  await query(database, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '${role}'`);
  onTestFinished(() => query(database, `ALTER ROLE ${role} LOGIN`));
}

function clientOf(...urls) {
  const client = new AuthorityClient(urls);
  onTestFinished(() => client.close());
  return client;
}

test('a write whose reply was lost is repeated only under an idempotency key', async () => {
  const { id } = await replicas[1].begin();
  const link = await startLink(replicas[1].url);
  link.onReply = () => 'lose';
  const note = (client, text, idempotencyKey) =>
    client.call('note', { text }, { bearer: ADMIN_TOKEN, id, idempotencyKey });

  const client = clientOf(link.url, replicas[2].url);
  await expect(note(client, 'Lost')).rejects.not.toBeInstanceOf(AuthorityRefusal);
  await note(client, 'Moved on');
  await note(clientOf(link.url, replicas[2].url), 'Keyed', 'a-key');
  await note(clientOf(await deadUrl(), replicas[2].url), 'Never sent');
  const history = await clientOf(link.url, replicas[2].url).call('history', {}, { bearer: ADMIN_TOKEN, id });
  expect(history.flatMap(({ text }) => /Lost|Moved on|Keyed|Never sent/.exec(text) ?? [])).toEqual([
    'Never sent',
    'Keyed',
    'Moved on',
    'Lost',
  ]);

  await cutOffFirst();
  await expect(
    note(clientOf(link.url, replicas[0].url), 'In doubt', 'another-key'),
  ).rejects.not.toBeInstanceOf(AuthorityRefusal);
});

test('a token revoked at one replica ends its stream at another', async () => {
  const bearer = await replicas[1].user('viewer@example.com', 'viewer');
  const stream = replicas[2].client.follow('changes', { bearer });
  await stream.next();
  await replicas[1].admin('removeUser', {}, 'viewer@example.com');
  await expect(Array.fromAsync(stream)).rejects.toThrow('closed');
});

test('a guard keeps working while one replica loses its database and another dies, and is then stopped', async () => {
  const operator = api(replicas.map(({ url }) => url).join(', '));
  onTestFinished(() => operator.client.close());
  let checks = 0;
  const work = async (run) => {
    const checking = setInterval(
      () =>
        run.check('files:read').then(
          () => checks++,
          () => {},
        ),
      20,
    );
    await untilAborted(run).finally(() => clearInterval(checking));
  };
  const deadReplica = `${replicas[0].url},${replicas[1].url}`;
  const agent = await serveGuarded(replicas[2], 'collector', work, { deadReplica });
  const { id, grant } = await operator.admin('openOperation', {
    title: 'Collect',
    agent: 'collector',
    scopes: ['files:*'],
  });
  const progress = (from = checks) => expect.poll(() => checks - from).toBeGreaterThan(20);
  await agent.send({ grant });
  await progress();

  await cutOffFirst();
  const probe = async (path) => (await fetch(replicas[0].url + path)).status;
  expect([await probe('/healthz'), await probe('/readyz')]).toEqual([200, 503]);
  await progress();
  expect(agent.link.calls).toEqual([]);
  await replicas[1].kill();
  await progress();

  expect((await operator.status(id)).verdict).toBe('running');
  await operator.stop(id);
  await expect.poll(async () => (await operator.status(id)).verdict, { timeout: 40_000 }).toBe('contained');
}, 120_000);
