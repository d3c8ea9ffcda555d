import { afterEach, beforeEach, describe, expect, test } from 'vitest';

import { refusal, startTestAuthority } from '../../support/authority.ts';

const args = { amount: 40, payee: 'Example Supplies' };
let authority;
let run;
beforeEach(async () => {
  authority = await startTestAuthority();
  run = await authority.begin({ taskId: 'task', leaseSeconds: 3600, ttlSeconds: 7200 });
});
afterEach(() => authority.close());

const declare = (more = {}, by = run) =>
  authority.call('declareEffect', by.token, { action: 'pay', scope: 'free', args, ...more });
const start = ({ id, ticket }, sent = args, idempotencyKey) =>
  authority.call('startEffect', ticket, { args: sent }, { id, idempotencyKey });
const report = ({ id, ticket }, outcome) => authority.call('reportEffect', ticket, { outcome }, { id });
const effectRow = async ({ id }) =>
  (await authority.status(run.id)).effects.find((effect) => effect.id === id);

describe('the ledger', () => {
  test('a ticket starts its own effect, with the declared arguments, once', async () => {
    const [effect, other] = [await declare(), await declare()];
    expect(await refusal(start(effect, { ...args, amount: 4000 }))).toMatchObject({ code: 'mismatch' });
    expect(await refusal(start({ id: other.id, ticket: effect.ticket }))).toMatchObject({
      code: 'forbidden',
    });
    const reordered = { payee: args.payee, amount: args.amount };
    const starts = await Promise.allSettled(
      Array.from({ length: 20 }, (_, n) => start(effect, reordered, `try ${n}`)),
    );
    expect(starts.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
  });

  test('a replayed start is refused after a stop, and says that it had been recorded', async () => {
    const effect = await declare();
    expect(await start(effect, args, 'key')).toEqual(await start(effect, args, 'key'));
    await authority.stop(run.id);
    expect(await refusal(start(effect, args, 'key'))).toMatchObject({
      code: 'stopped',
      recorded: { state: 'started' },
    });
  });

  test('a timeout is unknown, a late result is taken after a stop, and done is final', async () => {
    const effect = await declare({ timeoutSeconds: 10 });
    expect(await refusal(report(effect, 'done'))).toMatchObject({ code: 'conflict' });
    await start(effect);
    authority.advance(11);
    await expect.poll(async () => (await effectRow(effect)).state).toBe('unknown');
    await authority.stop(run.id);
    await authority.call('finish', run.token, { state: 'canceled' });
    expect((await authority.status(run.id)).verdict).toBe('stopping');
    await report(effect, 'done');
    const reason = 'A wish';
    await refusal(report(effect, 'failed'));
    await refusal(authority.admin('blockEffect', { reason }, effect.id));
    await refusal(authority.admin('resolveEffect', { outcome: 'failed', reason }, effect.id));
    expect(await report(effect, 'unknown')).toMatchObject({ state: 'done' });
  });

  test('a person resolves an unknown effect, and a later "done" outranks that', async () => {
    const effect = await declare();
    await start(effect);
    await report(effect, 'unknown');
    await authority.admin('resolveEffect', { outcome: 'failed', reason: 'Not on the statement' }, effect.id);
    expect(await effectRow(effect)).toMatchObject({ state: 'failed', detail: 'admin: Not on the statement' });
    expect(await report(effect, 'done')).toMatchObject({ state: 'done' });
  });

  test('a compensation is a linked operation; a failed one stays open, and the effect stays done', async () => {
    const effect = await declare({ compensation: { action: 'refund' } });
    await start(effect);
    await report(effect, 'done');
    await authority.stop(run.id);
    await authority.call('finish', run.token, { state: 'canceled' });
    for (const [outcome, state, verdict] of [
      ['failed', 'compensation-failed', 'contained'],
      ['done', 'compensated', 'reconciled'],
    ]) {
      const linked = await authority.admin('compensateEffect', { reason: 'Paid in error' }, effect.id);
      const order = await authority.first(
        'control',
        await authority.agent('worker'),
        ({ compensate }) => compensate[0],
      );
      expect(order).toMatchObject({ id: linked.id, action: 'refund', scope: 'free', args });
      const undoing = await authority.claim('worker', order.grant);
      const refund = await declare({ action: 'refund' }, undoing);
      await start(refund);
      await report(refund, outcome);
      await authority.call('finish', undoing.token, { state: 'completed' });
      await expect
        .poll(() => effectRow(effect))
        .toMatchObject({ state: 'done', reconciliation: { state, operationId: linked.id } });
      expect((await authority.status(run.id)).verdict).toBe(verdict);
    }
  });

  test('a compensation cannot ask for a scope that its node lacks', async () => {
    const narrow = await authority.child(run, { scopes: ['free'] });
    const sly = declare({ compensation: { action: 'undo', scope: 'admin:*' } }, narrow);
    expect(await refusal(sly)).toMatchObject({ code: 'scope_exceeded' });
  });
});
