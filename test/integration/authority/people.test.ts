import { afterEach, beforeEach, expect, test } from 'vitest';
import { ADMIN_TOKEN, refusal, startTestAuthority } from '../../support/authority.ts';

let authority;
beforeEach(async () => void (authority = await startTestAuthority()));
afterEach(() => authority.close());

const idOf = async (token) => (await authority.call('me', token)).tokenId;
const codeOf = async (call) => (await refusal(call)).code;

/** Everything that a stream says, gathered until it ends. */
async function open(name, bearer, cursor) {
  const stream = { messages: [], ended: false };
  void (async () => {
    for await (const message of authority.client.follow(name, { bearer, cursor }))
      stream.messages.push(message);
  })()
    .catch(() => {})
    .then(() => (stream.ended = true));
  await expect.poll(() => stream.messages.length).toBeGreaterThan(0);
  return stream;
}

test.each([
  ['revoked', async (token) => authority.admin('revokeToken', {}, await idOf(token))],
  ['rotated', async (token) => authority.admin('rotateToken', {}, await idOf(token))],
  ['removed', () => authority.admin('removeUser', {}, 'VIEWER@example.com')],
  ['demoted', () => authority.admin('updateUser', { role: 'owner' }, 'viewer@example.com')],
])('once %s, a reader hears nothing more on either feed', async (_what, withdraw) => {
  const token = await authority.user('viewer@example.com', 'viewer');
  const streams = [await open('changes', token), await open('events', token)];
  await withdraw(token);
  const { id } = await authority.begin();
  expect(await codeOf(authority.call('status', token, undefined, { id }))).toMatch(
    /unauthenticated|forbidden/,
  );
  await expect.poll(() => streams.map(({ ended }) => ended)).toEqual([true, true]);
  expect(JSON.stringify(streams)).not.toContain(id);
});

test.each(['rotateAgentKey', 'revokeAgentKey'])(
  '%s ends the control stream before any other order',
  async (route) => {
    const key = await authority.agent('worker');
    const run = await authority.begin();
    const control = await open('control', key);
    await authority.admin(route, {}, 'worker');
    await authority.call('check', run.token, { scope: 'any' });
    await authority.admin('openOperation', {
      title: 'Next',
      agent: 'worker',
      scopes: [],
      message: 'A new order',
    });
    await expect.poll(() => control.ended).toBe(true);
    expect(JSON.stringify(control.messages)).not.toContain('A new order');
    expect(await codeOf(authority.call('report', key, {}))).toBe('unauthenticated');
    expect((await authority.admin('listAgents'))[0].keyIssuedAt === null).toBe(route === 'revokeAgentKey');
    const renewed = await authority.admin('rotateAgentKey', {}, 'worker');
    expect(await authority.call('report', renewed.key, {})).toEqual({ refused: [] });
  },
);

test('an owner is sent their own operations alone, and everything afresh once they are a viewer', async () => {
  const token = await authority.user('legal@example.com', 'owner');
  const begin = () =>
    Promise.all([authority.begin({ owner: 'Legal@example.com' }), authority.begin({ agent: 'outsider' })]);
  const [, earlier] = await begin();
  const streams = [await open('changes', token), await open('events', token)];
  const [own, later] = await begin();
  await authority.stop(later.id);
  await authority.call('stop', token, { reason: 'No longer wanted' }, { id: own.id });
  for (const { messages } of streams) {
    await expect.poll(() => JSON.stringify(messages)).toContain('No longer wanted');
    expect(JSON.stringify(messages)).not.toMatch(new RegExp(`${earlier.id}|${later.id}|outsider|user-set`));
  }
  for (const id of ['directory', 'journal', 'op_none', undefined]) {
    expect(await codeOf(authority.call('record', token, {}, { id: id ?? earlier.id }))).toBe('forbidden');
    expect(await codeOf(authority.call('audit', token, { stream: id }))).toBe('forbidden');
  }
  await authority.admin('updateUser', { role: 'viewer' }, 'legal@example.com');
  const { messages } = await open('changes', token, streams[0].messages.at(-1).cursor);
  expect(messages[0].reset).toBe(true);
  expect(JSON.stringify(messages)).toContain(earlier.id);
});

test("people manage their own tokens and nobody else's, and rotation does not extend one", async () => {
  const first = await authority.user('commander@example.com', 'commander');
  const { token, id, expiresAt } = await authority.admin(
    'addToken',
    { label: 'Pager', ttlSeconds: 60 },
    'commander@example.com',
  );
  expect((await authority.call('listTokens', token)).map(({ label }) => label)).toEqual([
    'First token',
    'Pager',
  ]);
  for (const route of ['rotateToken', 'revokeToken']) {
    expect(await codeOf(authority.call(route, token, {}, { id: await idOf(ADMIN_TOKEN) }))).toBe('forbidden');
  }
  authority.advance(30);
  const rotated = await authority.call('rotateToken', token, {}, { id });
  expect(await authority.call('me', rotated.token)).toMatchObject({ expiresAt });
  authority.advance(31);
  expect(await codeOf(authority.call('me', rotated.token))).toBe('unauthenticated');
  expect(await authority.call('listTokens', first)).toHaveLength(1);
});

test('the last admin cannot be locked out, and a restart does not revive a revoked admin token', async () => {
  const id = await idOf(ADMIN_TOKEN);
  await authority.admin('addToken', { label: 'For a day', ttlSeconds: 86_400 }, 'admin');
  expect(await codeOf(authority.admin('revokeToken', {}, id))).toBe('conflict');
  expect(await codeOf(authority.admin('updateUser', { role: 'commander' }, 'admin'))).toBe('conflict');
  expect(await codeOf(authority.admin('removeUser', {}, 'admin'))).toBe('conflict');

  const second = await authority.user('security@example.com', 'admin');
  await authority.admin('revokeToken', {}, id);
  await authority.restart();
  expect(await codeOf(authority.call('me', ADMIN_TOKEN))).toBe('unauthenticated');
  expect(await authority.call('me', second)).toMatchObject({ role: 'admin' });
});

test('of two admins who remove each other at once, one stays', async () => {
  const second = await authority.user('security@example.com', 'admin');
  const outcomes = await Promise.allSettled([
    authority.admin('removeUser', {}, 'security@example.com'),
    authority.call('removeUser', second, {}, { id: 'admin' }),
  ]);
  expect(outcomes.map(({ status }) => status).toSorted()).toEqual(['fulfilled', 'rejected']);
});
