import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { refusal, startTestAuthority } from '../../support/authority.ts';

let authority;
beforeAll(async () => void (authority = await startTestAuthority()));
afterAll(() => authority.close());

const check = (run, scope = 'anything') => authority.call('check', run.token, { scope });
const finish = (run, state = 'completed') => authority.call('finish', run.token, { state });
const outcomes = async (calls) =>
  (await Promise.allSettled(calls)).map((each) => each.reason?.problem.code ?? 'ok');

describe('a child never has more than its parent', () => {
  test('scopes', async () => {
    const root = await authority.begin({ scopes: ['files:read:/legal/*', 'mail:send'] });
    for (const scope of ['files:read:/*', 'files:read:/legal', 'mail:*', 'mail:send:all', '*']) {
      expect(await refusal(authority.delegate(root, { scopes: [scope] }))).toMatchObject({
        code: 'scope_exceeded',
      });
    }
    const child = await authority.child(root, { scopes: ['files:read:/legal/2026/*'] });
    await check(child, 'files:read:/legal/2026/a.pdf');
    expect(await refusal(check(child, 'files:read:/legal/2025/a.pdf'))).toMatchObject({
      code: 'scope_exceeded',
    });
  });

  test.each([
    '/legal/../hr',
    '/legal/..',
    '/legal/%2e%2e/hr',
    '/legal/a%2Fb',
    '/legal/a%252fb',
    '/legal/*/x',
    '/legal/..\\hr',
  ])('the scope %s is refused', async (path) => {
    const root = await authority.begin({ scopes: ['files:read:/legal/*'] });
    expect(await refusal(check(root, `files:read:${path}`))).toMatchObject({ status: 400, field: 'scope' });
  });

  test('lifetime and limits are inherited, and can only be narrowed', async () => {
    const root = await authority.begin({ ttlSeconds: 600, limits: { work: 50 } });
    expect(await refusal(authority.delegate(root, { ttlSeconds: 601 }))).toMatchObject({ limit: 'lifetime' });
    expect(await refusal(authority.delegate(root, { limits: { work: 51 } }))).toMatchObject({
      field: 'limits.work',
    });
    const narrow = await authority.child(root, { limits: { work: 5 } });
    expect(narrow.expiresAt).toBe(root.expiresAt);
    expect(await refusal(authority.delegate(narrow, { limits: { work: 6 } }))).toMatchObject({
      limit: 'work',
    });
  });
});

describe('limits', () => {
  test('500 concurrent delegations against a limit of 100 admit exactly 100', async () => {
    const root = await authority.begin({ limits: { descendants: 100 } });
    const results = await outcomes(Array.from({ length: 500 }, () => authority.delegate(root)));
    expect(results.filter((code) => code === 'ok')).toHaveLength(100);
    expect(results.filter((code) => code === 'limit_exceeded')).toHaveLength(400);
    expect((await authority.status(root.id)).nodes).toHaveLength(101);
  });

  test("depth, children, and an ancestor's descendants", async () => {
    const root = await authority.begin({ limits: { depth: 2, children: 2, descendants: 3 } });
    const [left, right] = [await authority.child(root), await authority.child(root)];
    expect(await refusal(authority.delegate(root))).toMatchObject({ limit: 'children' });
    expect(await refusal(authority.delegate(await authority.child(left)))).toMatchObject({ limit: 'depth' });
    expect(await refusal(authority.delegate(right))).toMatchObject({ limit: 'descendants' });
  });

  test('the tree shares one budget, and a blocked effect gives its part back', async () => {
    const root = await authority.begin({ limits: { work: 100 } });
    const runs = [await authority.child(root), await authority.child(root)];
    const declare = (run) =>
      authority.call('declareEffect', run.token, { action: 'a', scope: 's', cost: 10 });
    const results = await outcomes(Array.from({ length: 40 }, (_, index) => declare(runs[index % 2])));
    expect(results.filter((code) => code === 'ok')).toHaveLength(10);
    const { effects } = await authority.status(root.id);
    await authority.admin('blockEffect', { reason: 'Not needed' }, effects[0].id);
    expect(await outcomes([declare(root), declare(root)])).toEqual(
      expect.arrayContaining(['ok', 'limit_exceeded']),
    );
  });

  test('a waiting parent and a parked node hold no slot, and a refused claim consumes nothing', async () => {
    const root = await authority.begin({ limits: { concurrency: 1 } });
    const first = await authority.child(root, { taskId: 'first' });
    const { grant } = await authority.delegate(root);
    expect(await refusal(authority.claim('worker', grant))).toMatchObject({
      limit: 'concurrency',
      retryable: true,
    });
    await finish(first, 'input-required');
    await authority.claim('worker', grant);
    const followUp = authority.call('openRun', await authority.agent('worker'), { taskId: 'first' });
    expect(await refusal(followUp)).toMatchObject({ limit: 'concurrency' });
  });
});

describe('no id that a caller supplies authorises anything', () => {
  test('a grant is claimed once, by the agent that it names', async () => {
    const { id, grant } = await authority.delegate(await authority.begin(), { agent: 'collector' });
    expect(await refusal(authority.claim('worker', grant))).toMatchObject({ code: 'forbidden' });
    expect(await refusal(authority.claim('collector', id))).toMatchObject({ code: 'forbidden' });
    const results = await outcomes(Array.from({ length: 20 }, () => authority.claim('collector', grant)));
    expect(results.filter((code) => code === 'ok')).toHaveLength(1);
  });

  test("a token does not pass as another node's, nor as another kind", async () => {
    const root = await authority.begin();
    const child = await authority.child(root);
    for (const token of [
      child.token.replace(child.id, root.id),
      root.grant,
      root.id,
      await authority.agent('worker'),
    ]) {
      expect(await refusal(check({ token }))).toMatchObject({ status: 401 });
    }
  });

  test("an agent cannot run, cancel or acknowledge another's task", async () => {
    const root = await authority.begin({ taskId: 'theirs' });
    const stranger = await authority.agent('stranger');
    expect(await refusal(authority.call('openRun', stranger, { taskId: 'theirs' }))).toMatchObject({
      status: 404,
    });
    expect(await refusal(authority.call('cancelTask', stranger, { taskId: 'theirs' }))).toMatchObject({
      status: 404,
    });
    await authority.stop(root.id);
    const cancelled = [{ id: root.id, outcome: 'acknowledged' }];
    expect((await authority.call('report', stranger, { cancelled })).refused).toMatchObject([
      { code: 'forbidden' },
    ]);
    expect((await authority.status(root.id)).nodes[0].cancellation).not.toBe('acknowledged');
  });

  test('only a commander, an admin or the owner stops', async () => {
    const root = await authority.begin({ owner: 'Owner@example.com' });
    const stopAs = (token) => authority.call('stop', token, { reason: 'A test' }, { id: root.id });
    expect(await refusal(stopAs(await authority.user('approver@example.com', 'approver')))).toMatchObject({
      status: 403,
    });
    expect(await refusal(stopAs(root.token))).toMatchObject({ status: 401 });
    await stopAs(await authority.user('owner@example.com', 'viewer'));
    expect((await authority.status(root.id)).stop.by).toBe('owner@example.com');
  });
});

describe('standing policies', () => {
  test('open an owned, limited operation for the callers that they name, and no others', async () => {
    const policy = {
      callers: ['portal'],
      owner: 'legal@example.com',
      scopes: ['files:read:*'],
      limits: { children: 0 },
    };
    const key = await authority.agent('librarian', { policy });
    const claim = (caller) => authority.call('claimStanding', key, { caller, title: 'Find it' });
    expect(await refusal(claim('someone'))).toMatchObject({ code: 'forbidden' });
    expect(await refusal(claim(undefined))).toMatchObject({ code: 'forbidden' });
    const run = await claim('portal');
    await check(run, 'files:read:/a');
    expect(await refusal(authority.delegate(run))).toMatchObject({ limit: 'children' });
    const { events } = await authority.record(run.id);
    expect(events[0].event).toMatchObject({
      owner: 'legal@example.com',
      by: expect.stringContaining('portal'),
    });
  });
});

describe('runs', () => {
  test("a new process does not confirm the old one's run", async () => {
    const old = await authority.begin({ taskId: 'restarted' });
    const fresh = await authority.call('openRun', await authority.agent('worker'), { taskId: 'restarted' });
    await authority.stop(old.id);
    await finish(fresh, 'canceled');
    expect((await authority.status(old.id)).verdict).toBe('stopping');
    await finish(old, 'canceled');
    expect((await authority.status(old.id)).verdict).toBe('contained');
  });

  test('a task id can be bound after the claim, once', async () => {
    const run = await authority.begin();
    await authority.call('bindTask', run.token, { taskId: 'late' });
    expect(await refusal(authority.call('bindTask', run.token, { taskId: 'other' }))).toMatchObject({
      code: 'conflict',
    });
    await authority.call('cancelTask', await authority.agent('worker'), { taskId: 'late' });
    expect(await refusal(check(run))).toMatchObject({ code: 'stopped' });
  });

  test('a run that has returned does nothing more, and its operation is finished', async () => {
    const run = await authority.begin();
    await finish(run);
    expect(await refusal(check(run))).toMatchObject({ code: 'finished' });
    expect((await authority.status(run.id)).verdict).toBe('finished');
  });
});

describe('retries', () => {
  const body = { title: 'A part', agent: 'worker', scopes: [] };

  test('a key is bound to its caller and body, and outlasts a restart', async () => {
    const root = await authority.begin();
    const send = (run, sent = body) =>
      authority.call('delegate', run.token, sent, { idempotencyKey: 'same' });
    const [first, second] = await Promise.all([send(root), send(root)]);
    expect(second).toEqual(first);
    expect(await refusal(send(root, { ...body, title: 'Other' }))).toMatchObject({
      code: 'idempotency_conflict',
    });
    expect((await send(await authority.begin())).id).not.toBe(first.id);
    await authority.restart();
    await expect.poll(() => send(root)).toEqual(first);
    expect((await authority.status(root.id)).nodes).toHaveLength(2);
  });

  test('a replayed claim is checked again, and tells the caller what it must report', async () => {
    const root = await authority.begin();
    const { id, grant } = await authority.delegate(root);
    const claim = async () =>
      authority.call('claim', await authority.agent('worker'), { grant }, { idempotencyKey: id });
    const first = await claim();
    const { holdId } = await authority.admin('hold', { reason: 'Wait' }, root.id);
    expect(await refusal(claim())).toMatchObject({ code: 'held' });
    await authority.admin('release', { holdId, reason: 'Go on' }, root.id);
    expect(await claim()).toEqual(first);
    await authority.stop(root.id);
    expect(await refusal(claim())).toMatchObject({ code: 'stopped', recorded: { token: first.token } });
  });
});
