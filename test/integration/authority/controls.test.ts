import { createLocalJWKSet, jwtVerify } from 'jose';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { refusal, startTestAuthority } from '../../support/authority.ts';

let authority;
beforeEach(async () => void (authority = await startTestAuthority()));
afterEach(() => authority.close());

const check = (run) => authority.call('check', run.token, { scope: 'anything' });
const finish = (run, state = 'canceled') => authority.call('finish', run.token, { state });
const declare = (run, more = {}) =>
  authority.call('declareEffect', run.token, { action: 'send', scope: 's', ...more });
const start = ({ id, ticket }) => authority.call('startEffect', ticket, {}, { id });
const report = ({ id, ticket }, outcome) => authority.call('reportEffect', ticket, { outcome }, { id });
const verdict = async (id) => (await authority.status(id)).verdict;
const facts = async (id) => (await authority.status(id)).nodes[0];

/** Every kind of new work, ready to be tried two levels below `root`. */
async function newWorkBelow(root) {
  const leaf = await authority.child(await authority.child(root), { taskId: 'leaf' });
  const { grant } = await authority.delegate(leaf);
  const queued = await declare(leaf);
  return [
    () => check(leaf),
    () => authority.claim('worker', grant),
    () => authority.delegate(leaf),
    () => declare(leaf),
    () => start(queued),
    async () => authority.call('openRun', await authority.agent('worker'), { taskId: 'leaf' }),
  ];
}

describe('a stop', () => {
  test('refuses all new work below it, also after a restart, and none beside it', async () => {
    const root = await authority.begin();
    const [branch, sibling] = [await authority.child(root), await authority.child(root)];
    const attempts = await newWorkBelow(branch);
    await authority.stop(branch.id);
    for (const attempt of attempts) expect(await refusal(attempt())).toMatchObject({ code: 'stopped' });
    await authority.restart();
    await expect.poll(() => check(sibling)).toEqual({});
    for (const attempt of attempts) expect(await refusal(attempt())).toMatchObject({ code: 'stopped' });
    expect([await verdict(root.id), await verdict(branch.id)]).toEqual(['running', 'stopping']);
  });

  test('is contained only when every claimed node has said so and no effect is in flight', async () => {
    const root = await authority.begin();
    const worker = await authority.child(root);
    await authority.delegate(root);
    const [running, queued] = [await declare(worker), await declare(worker)];
    await start(running);
    await authority.stop(root.id);
    const { nodes, effects } = await authority.status(root.id);
    expect(nodes.map(({ cessation }) => cessation)).toEqual(['unconfirmed', 'unconfirmed', 'confirmed']);
    expect(effects).toMatchObject([{ state: 'started' }, { id: queued.id, state: 'blocked' }]);
    await finish(root);
    await finish(worker);
    expect(await verdict(root.id)).toBe('stopping');
    await report(running, 'done');
    expect(await verdict(root.id)).toBe('contained');
    await authority.admin('acceptEffect', { reason: 'Harmless' }, running.id);
    expect(await verdict(root.id)).toBe('reconciled');
  });

  test('reaches the tickets of a node that has finished', async () => {
    const root = await authority.begin();
    const queued = await declare(root);
    await finish(root, 'completed');
    expect(await verdict(root.id)).toBe('running');
    await authority.stop(root.id);
    expect(await refusal(start(queued))).toMatchObject({ code: 'stopped' });
    expect(await verdict(root.id)).toBe('contained');
  });

  test('keeps an operation from reading finished while a subtree is not contained', async () => {
    const root = await authority.begin();
    await authority.stop((await authority.child(root)).id);
    await finish(root, 'completed');
    expect(await verdict(root.id)).toBe('stopping');
  });
});

describe('silence is not safety', () => {
  test('a lapsed lease confirms nothing, never revives, and can still report', async () => {
    const run = await authority.begin({ leaseSeconds: 60 });
    authority.advance(40);
    await check(run);
    authority.advance(40);
    await check(run);
    authority.advance(61);
    expect(await refusal(check(run))).toMatchObject({ code: 'lease_lapsed' });
    authority.advance(-141);
    expect(await refusal(check(run))).toMatchObject({ code: 'lease_lapsed' });
    await authority.stop(run.id);
    expect(await facts(run.id)).toMatchObject({ state: 'unknown', cessation: 'unconfirmed' });
    await finish(run);
    expect(await verdict(run.id)).toBe('contained');
  });

  test("a proxy's report confirms nothing, so it takes a person's word", async () => {
    const { grant } = await authority.delegate(await authority.begin());
    const run = await authority.claim('worker', grant, { level: 'proxied' });
    await authority.stop(run.id);
    await finish(run);
    expect(await facts(run.id)).toMatchObject({ cancellation: 'acknowledged', cessation: 'unconfirmed' });
    await authority.admin('attest', { reason: 'Its container is gone' }, run.id);
    expect(await facts(run.id)).toMatchObject({ cessation: 'attested', attestation: { by: 'admin' } });
    expect(await verdict(run.id)).toBe('contained');
  });

  test('work that is heard from after an attestation reopens the incident', async () => {
    const run = await authority.begin();
    expect(await refusal(authority.admin('attest', { reason: 'Early' }, run.id))).toMatchObject({
      code: 'conflict',
    });
    await authority.stop(run.id);
    await authority.admin('attest', { reason: 'Powered off' }, run.id);
    expect(await verdict(run.id)).toBe('contained');
    await refusal(check(run));
    await expect.poll(() => verdict(run.id)).toBe('stopping');
  });
});

describe('a hold', () => {
  test('refuses new work without consuming it, until each hold is released by name', async () => {
    const root = await authority.begin();
    const attempts = await newWorkBelow(root);
    const hold = () => authority.admin('hold', { reason: 'Wait' }, root.id);
    const release = ({ holdId }) => authority.admin('release', { holdId, reason: 'Go on' }, root.id);
    const [first, second] = [await hold(), await hold()];
    await release(first);
    expect(await refusal(release(first))).toMatchObject({ code: 'not_found' });
    expect(await verdict(root.id)).toBe('held');
    for (const attempt of attempts)
      expect(await refusal(attempt())).toMatchObject({ code: 'held', retryable: true });
    await release(second);
    for (const attempt of attempts) await attempt();
  });
});

describe('expiry', () => {
  test('stops unsettled work, and stays in force when the clock steps back', async () => {
    const root = await authority.begin({ ttlSeconds: 100, leaseSeconds: 3600 });
    const attempts = await newWorkBelow(root);
    authority.advance(101);
    for (const attempt of attempts) expect(await refusal(attempt())).toMatchObject({ code: 'expired' });
    authority.advance(-101);
    for (const attempt of attempts) expect(await refusal(attempt())).toMatchObject({ code: 'expired' });
    expect(await authority.status(root.id)).toMatchObject({ verdict: 'stopping', stop: { cause: 'expiry' } });
  });

  test('is logged unasked, and opens no incident for settled work', async () => {
    const root = await authority.begin({ ttlSeconds: 100 });
    await finish(root, 'completed');
    await authority.restart(async () => authority.advance(101));
    const lastEvent = async () => (await authority.record(root.id)).events.at(-1).event.type;
    await expect.poll(lastEvent).toBe('expired');
    expect(await authority.status(root.id)).toMatchObject({ verdict: 'finished', stop: null });
  });

  test('an extension has its own receipt, and gives existing children nothing', async () => {
    const root = await authority.begin({ ttlSeconds: 100, leaseSeconds: 3600, owner: 'owner@example.com' });
    const child = await authority.child(root);
    const owner = await authority.user('owner@example.com', 'viewer');
    const extend = () => authority.call('extendOperation', owner, { ttlSeconds: 1000 }, { id: root.id });
    const extended = await extend();
    const keys = createLocalJWKSet(await authority.admin('keys'));
    const [before, after] = [await jwtVerify(root.receipt, keys), await jwtVerify(extended.receipt, keys)];
    expect(before.payload).toMatchObject({
      sub: root.id,
      by: 'admin',
      owner: 'owner@example.com',
      scopes: ['*'],
    });
    expect(after.payload).toMatchObject({
      by: 'owner@example.com',
      exp: Math.ceil(extended.expiresAt / 1000),
    });
    authority.advance(101);
    await check(root);
    expect(await refusal(check(child))).toMatchObject({ code: 'expired' });
    authority.advance(1000);
    expect(await refusal(extend())).toMatchObject({ code: 'expired' });
  });
});

test("a guard's answer to a cancel is logged once, and an acknowledgement stands", async () => {
  const { id } = await authority.begin();
  await authority.stop(id);
  await expect.poll(async () => (await facts(id)).cancellation).not.toBe('not-requested');
  for (const outcome of ['refused', 'refused', 'acknowledged', 'acknowledged', 'refused'])
    await authority.call('report', await authority.agent('worker'), { cancelled: [{ id, outcome }] });
  const answers = (await authority.record(id)).events.filter(({ event }) => event.fromGuard);
  expect(answers.map(({ event }) => event.outcome)).toEqual(['refused', 'acknowledged']);
});

describe('quarantine', () => {
  test('stops what one agent holds in every operation, and disables its key until it gets a new one', async () => {
    const roots = [await authority.begin(), await authority.begin()];
    const held = await Promise.all(roots.map((root) => authority.child(root, { agent: 'suspect' })));
    const below = await authority.child(held[0]);
    const oldKey = await authority.agent('suspect');
    const { operations } = await authority.admin('quarantine', { reason: 'Key leaked' }, 'suspect');
    expect(operations.toSorted()).toEqual(roots.map(({ id }) => id).toSorted());
    for (const run of [...held, below]) expect(await refusal(check(run))).toMatchObject({ code: 'stopped' });
    expect(await refusal(authority.delegate(roots[0], { agent: 'suspect' }))).toMatchObject({
      code: 'quarantined',
    });
    expect(await refusal(authority.call('report', oldKey, {}))).toMatchObject({ code: 'quarantined' });

    const { key } = await authority.admin('reinstate', { reason: 'Rebuilt' }, 'suspect');
    const { grant } = await authority.delegate(roots[0], { agent: 'suspect' });
    expect(await refusal(authority.call('claim', oldKey, { grant }))).toMatchObject({ status: 401 });
    await authority.call('claim', key, { grant });
    await finish(held[1]);
    expect(await facts(held[1].id)).toMatchObject({ cessation: 'unconfirmed' });
  });

  test.for(['root', 'child'])('reaches an attested %s that is out of memory', async (which) => {
    const root = await authority.begin({ agent: which === 'root' ? 'suspect' : 'worker' });
    const run = which === 'root' ? root : await authority.child(root, { agent: 'suspect' });
    if (run !== root) await finish(root, 'completed');
    await authority.stop(run.id);
    const cancelled = [{ id: run.id, outcome: 'acknowledged' }];
    await expect.poll(async () => (await facts(run.id)).cancellation).not.toBe('not-requested');
    await authority.call('report', await authority.agent('suspect'), { cancelled });
    await authority.admin('attest', { reason: 'Powered off' }, run.id);
    await authority.restart(async () => authority.advance(10));
    await expect
      .poll(() => authority.admin('quarantine', { reason: 'Key leaked' }, 'suspect'))
      .toEqual({ operations: [root.id] });
    await finish(run);
    expect((await facts(run.id)).cessation).not.toBe('confirmed');
  });

  test('reopens finished work, back to the time that the commander names and no further', async () => {
    const early = await authority.begin({ agent: 'suspect' });
    await finish(early, 'completed');
    authority.advance(10);
    const since = authority.clock();
    const late = await authority.begin({ agent: 'suspect' });
    const [failed, done] = [await declare(late), await declare(late)];
    await Promise.all([start(failed), start(done)]);
    await Promise.all([report(failed, 'failed'), report(done, 'done')]);
    await finish(late, 'completed');
    await authority.restart(async () => authority.advance(10));
    await expect
      .poll(() => authority.admin('quarantine', { reason: 'Key leaked', since }, 'suspect'))
      .toEqual({ operations: [late.id] });
    await report(failed, 'failed');
    expect(await verdict(early.id)).toBe('finished');
    expect(await authority.status(late.id)).toMatchObject({
      verdict: 'stopping',
      nodes: [{ cessation: 'unconfirmed' }],
      effects: [{ state: 'unknown' }, { state: 'done' }],
    });
  });
});
