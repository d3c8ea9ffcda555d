import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { answerCall } from '../../../main/authority/api/calls.ts';
import { assemble } from '../../../main/authority/assemble.ts';
import { parseConfig } from '../../../main/authority/config.ts';
import { setAdmin } from '../../../main/authority/people/tokens.ts';
import { openStore } from '../../../main/authority/store/open-store.ts';
import { ADMIN_TOKEN, refusal, startTestAuthority } from '../../support/authority.ts';

let authority, slowAnswer;
beforeAll(async () => {
  authority = await startTestAuthority();
  const socket = connect(Number(new URL(authority.url).port), '127.0.0.1');
  socket.write('POST /v1/checks HTTP/1.1\r\nHost: localhost\r\n');
  slowAnswer = text(socket);
});
afterAll(() => authority.close());

const limits = { children: 250_000, descendants: 250_000 };

// Without sockets, so that every call is waiting at the same moment.
test('a noisy agent is turned away past its allowance, and a stop goes ahead of all that it has waiting', async () => {
  const store = await openStore(`${authority.home}/noisy.sqlite`);
  const services = await assemble({
    store,
    clock: Date.now,
    secret: 'x',
    config: parseConfig({}),
    log: pino(),
  });
  await setAdmin(services, 'admin', ADMIN_TOKEN);
  const call = (name, token, body, more) =>
    answerCall(services, name, { token, readBody: () => body, ...more });
  const part = (agent) => ({ title: 'A part', agent, scopes: ['*'] });
  const begin = async (agent, key, taskId) =>
    call('claim', key, {
      grant: (await call('openOperation', ADMIN_TOKEN, { ...part(agent), limits })).grant,
      taskId,
    });
  const [noisy, quiet] = await Promise.all(
    ['noisy', 'quiet'].map((name) => call('addAgent', ADMIN_TOKEN, { name })),
  );
  const runs = [await begin('noisy', noisy.key, 'one'), await begin('noisy', noisy.key, 'two')];
  const bystander = await begin('quiet', quiet.key);
  await begin('noisy', noisy.key, 'three');

  let answered = 0;
  const noise = (turn) =>
    turn % 3 === 2
      ? call('cancelTask', noisy.key, { taskId: 'three' })
      : call('delegate', runs[turn % 3].token, part('noisy'));
  const flood = Promise.allSettled(
    Array.from({ length: 10_000 }, (_, turn) => noise(turn).then(() => answered++)),
  );
  const others = Promise.all([
    call('delegate', bystander.token, part('quiet')),
    call('report', noisy.key, { renew: [runs[1].token] }),
  ]);
  await new Promise((resolve) => setImmediate(resolve));
  await call('stop', ADMIN_TOKEN, { reason: 'Noise' }, { id: runs[0].id });
  expect(answered).toBeLessThan(700);
  const refused = (await flood).filter(({ reason }) => reason?.code === 'rate_limited');
  expect([refused.length, refused[0].reason.retryable]).toEqual([10_000 - 4096, true]);
  expect((await others)[1]).toEqual({ refused: [] });

  const large = await Promise.allSettled(
    Array.from({ length: 20 }, () =>
      call('delegate', runs[1].token, part('noisy'), { bodyLength: 1024 * 1024 }),
    ),
  );
  expect(large.filter(({ status }) => status === 'fulfilled')).toHaveLength(16);
  await services.ledger.close();
});

test('1,111 calls at once with one token are normal use', async () => {
  const run = await authority.begin({ limits, leaseSeconds: 3600 });
  await Promise.all(
    Array.from({ length: 1111 }, () =>
      authority.call(
        'delegate',
        run.token,
        { title: 'A part', agent: 'worker', scopes: [] },
        { timeoutMs: 50_000 },
      ),
    ),
  );
  expect((await authority.status(run.id)).nodes).toHaveLength(1112);
});

test('failed sign-ins are limited, which affects no good token, expired token or anonymous call', async () => {
  const expired = await authority.admin('addToken', { label: 'x', ttlSeconds: 1 }, 'admin');
  authority.advance(2);
  const codeFor = async (token) => (await refusal(authority.call('me', token))).code;
  for (let turn = 0; turn < 60; turn++) expect(await codeFor(`guess-${turn}`)).toBe('unauthenticated');
  expect(await refusal(authority.call('me', 'one-more'))).toMatchObject({ status: 429, limit: 'sign-ins' });
  expect([await codeFor(expired.token), await codeFor('')]).toEqual(['unauthenticated', 'unauthenticated']);
  expect(await authority.admin('me')).toMatchObject({ role: 'admin' });
});

test('a person has at most 100 streams, can still stop work, and gets a place back by closing one', async () => {
  const bearer = await authority.user('commander@example.com', 'commander');
  const { id } = await authority.begin();
  const first = new AbortController();
  const open = (signal) => authority.client.follow('events', { bearer, signal }).next();
  await Promise.all([open(first.signal), ...Array.from({ length: 99 }, () => open())]);
  expect(await refusal(open())).toMatchObject({ status: 429, limit: 'streams' });
  await authority.call('stop', bearer, { reason: 'A test' }, { id });
  first.abort();
  await expect.poll(() => open()).toMatchObject({ done: false });
});

test('a request whose headers never end is cut off', async () => {
  expect(await slowAnswer).toMatch(/^HTTP\/1.1 408/);
});
