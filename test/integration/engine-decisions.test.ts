import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ask } from '../../shared/console/caller.ts';
import { ADMIN_TOKEN } from '../support/authority.ts';
import { openPage, relayedAuthority, startBelay } from '../support/engine.ts';
import { serveGuarded } from '../support/guarded-agent.ts';
import { tempHome } from '../support/home.ts';

const DAY_MS = 24 * 3600 * 1000;
const FINANCE = 'finance@example.com';

/** A guarded agent that waits to pay, and an approver's console that has seen it ask. `pay` counts at the agent. */
async function parked(config = {}) {
  const far = await relayedAuthority(config);
  const { authority, network, url } = far;
  const pay = vi.fn();
  const payment = { action: 'pay', scope: 'files:pay', args: { amount: 40 }, approval: 'Pay 40?' };
  const agent = await serveGuarded(authority, 'payments', (run) => run.effect(payment, pay));
  const opening = { title: 'Pay', agent: 'payments', scopes: ['files:*'], ttlSeconds: 7 * 86_400 };
  const { id, grant } = await authority.admin('openOperation', opening);
  const task = await agent.send({ grant, text: 'Settle invoice 7', wait: true });
  // The caller hears of the question before the authority hears that the run has parked.
  await expect.poll(async () => (await authority.status(id)).nodes[0].state).toBe('input-required');

  async function consoleOf(token, address = authority.url) {
    const home = tempHome();
    const page = await openPage(home);
    const source = await page.call('addSource', { url: address, token });
    await page.call('sync', null);
    await expect.poll(() => page.approvals.size).toBe(1);
    return { home, page, source, request: [...page.approvals.values()][0] };
  }
  const mine = await consoleOf(await authority.user(FINANCE, 'approver'), url);

  async function decideOffline(kind = 'approve', page = mine.page) {
    network.set('down');
    await expect.poll(() => page.sources[0].health).toBe('offline');
    return page.call('send', { id: (await page.decide(kind, mine.request)).id });
  }
  async function reconnect(row, page = mine.page) {
    network.set('up');
    await page.call('sync', null);
    await expect.poll(() => page.state(row)).not.toMatch(/queued|sending/);
    return page.outbox.get(row.id);
  }
  async function expectPayments(count) {
    if (count > 0) await expect.poll(() => agent.state(task.id)).toBe('COMPLETED');
    await sleep(200);
    expect(pay).toHaveBeenCalledTimes(count);
  }
  return { ...far, ...mine, id, agent, task, consoleOf, decideOffline, reconnect, expectPayments };
}

/** Sets the clock of the console. The authority's keeps running true. */
function setDeviceClock(authority, byMs) {
  const now = Date.now;
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => now() + byMs);
  authority.advance(-byMs / 1000);
  const undo = () => {
    if (vi.isMockFunction(Date.now)) authority.advance(byMs / 1000);
    spy.mockRestore();
  };
  onTestFinished(undo);
  return undo;
}

test('an offline decision has its transcript at hand, keeps its record, and stays in the summary until dismissed', async () => {
  const { home, page, request, decideOffline, reconnect, expectPayments } = await parked();
  const row = await decideOffline();
  expect(page.approvals.get(request.id).readyOffline).toBe(true);
  const { messages } = await page.call('transcript', { nodeId: request.nodeId, requestId: request.id });
  expect(messages[0]).toEqual({ role: 'user', text: 'Settle invoice 7' });

  const done = await reconnect(row);
  expect(done).toMatchObject({
    state: 'delivered',
    by: FINANCE,
    unseen: true,
    request: { question: 'Pay 40?', proposal: { args: { amount: 40 } } },
  });
  expect(done.deliveredAt).toBeGreaterThan(done.createdAt);
  await expectPayments(1);
  await page.close();
  const again = await openPage(home);
  expect(again.outbox.get(row.id).unseen).toBe(true);
  await again.call('dismissSummary', { ids: [row.id] });
  await expect.poll(() => again.outbox.get(row.id).unseen).toBeUndefined();
});

test('a lost reply pays once', async () => {
  const { page, request, network, reconnect, expectPayments } = await parked();
  network.set('lose');
  const row = await page.decide('approve', request);
  await expect.poll(() => page.outbox.get(row.id)?.detail).toMatch(/may have arrived/);
  expect((await reconnect(row)).state).toBe('delivered');
  await expectPayments(1);
});

test('of two consoles that disagree, the first counts, and the other says who that was', async () => {
  const { consoleOf, agent, task, decideOffline, reconnect, expectPayments } = await parked();
  const row = await decideOffline();
  const other = await consoleOf(ADMIN_TOKEN);
  await other.page.call('send', { id: (await other.page.decide('reject', other.request)).id });
  expect(await reconnect(row)).toMatchObject({
    state: 'stale',
    detail: expect.stringMatching(/Rejected by .* first/),
  });
  await expect.poll(() => agent.state(task.id)).toBe('REJECTED');
  await expectPayments(0);
});

test('the page and the command line at once pay once', async () => {
  const { home, page, request, network, expectPayments } = await parked();
  network.set('hang');
  const command = startBelay(home, ['approve', request.id, '--json']).done;
  await expect.poll(() => page.outbox.size).toBe(1);
  const row = await page.decide('approve', request);
  network.set('down');
  network.set('up');
  await command;
  await page.call('sync', null);
  expect(row.state).toBe('stale');
  await expectPayments(1);
});

test.each([
  ['was stopped', 'superseded', ({ authority, id }) => authority.stop(id)],
  ['waited a day', 'lapsed', ({ authority }) => authority.advance(25 * 3600)],
])('a decision whose operation %s meanwhile is %s', async (_, state, meanwhile) => {
  const story = await parked();
  const row = await story.decideOffline();
  await meanwhile(story);
  expect(await story.reconnect(row)).toMatchObject({ state, unseen: true });
  await story.expectPayments(0);
});

test('a decision whose operation expired meanwhile is stale', async () => {
  const { authority, page, decideOffline, reconnect, expectPayments } = await parked();
  await page.call('saveSettings', { lapseHours: 720 });
  const row = await decideOffline();
  authority.advance(8 * 86_400);
  expect((await reconnect(row)).state).toBe('stale');
  await expectPayments(0);
});

test.each([25, -25])('a clock that is set by %i hours, running or not, changes no age', async (hours) => {
  const { authority, home, page, decideOffline, reconnect, expectPayments } = await parked();
  const row = await decideOffline();
  const undo = setDeviceClock(authority, hours * 3_600_000);
  await page.call('sync', null);
  await expect.poll(() => Math.round(page.sources[0].clockOffset / 3_600_000)).toBe(-hours);
  await expect.poll(() => Math.abs(Date.now() - page.outbox.get(row.id).createdAt)).toBeLessThan(600_000);
  expect(Math.abs(Date.now() - page.sources[0].freshAt)).toBeLessThan(600_000);
  await page.close();
  undo();
  expect((await reconnect(row, await openPage(home))).state).toBe('delivered');
  await expectPayments(1);
});

test('a decision stamped by a clock a day ahead still lapses after a day', async () => {
  const { authority, network, home, page, decideOffline, reconnect, expectPayments } = await parked();
  await page.close();
  network.set('down');
  const undo = setDeviceClock(authority, 2 * DAY_MS);
  const wrong = await openPage(home);
  const row = await decideOffline('approve', wrong);
  undo();
  authority.advance(25 * 3600);
  expect((await reconnect(row, wrong)).state).toBe('lapsed');
  await expectPayments(0);
});

test('an expired sign-in leaves a decision queued until there is a new token', async () => {
  const { authority, page, source, url, request, reconnect, expectPayments } = await parked();
  const signIn = async (ttlSeconds) => {
    const { token } = await authority.admin('addToken', { label: 'Laptop', ttlSeconds }, FINANCE);
    return page.call('addSource', { id: source.id, url, token });
  };
  await signIn(600);
  authority.advance(601);
  const row = await page.call('send', { id: (await page.decide('approve', request)).id });
  expect([row.state, (await page.call('sync', null))[0].health]).toEqual(['queued', 'signed-out']);
  await expectPayments(0);
  expect((await signIn(undefined)).device).toEqual(source.device);
  expect((await reconnect(row)).state).toBe('delivered');
  await expectPayments(1);
});

test('a revoked device decides nothing, even with a new token, until the person enrols a new key', async () => {
  const { authority, page, source, url, request, decideOffline, reconnect, expectPayments } = await parked();
  const row = await decideOffline();
  await authority.admin('revokeDevice', { reason: 'Lost' }, source.device.id);
  expect((await reconnect(row)).state).toBe('refused');
  const { token } = await authority.admin('addToken', { label: 'Again' }, FINANCE);
  expect((await page.call('addSource', { id: source.id, url, token })).device.revoked).toBe(true);
  await expect(page.decide('approve', request)).rejects.toThrow(/revoked/);
  await expectPayments(0);

  expect((await page.call('renewDevice', { sourceId: source.id })).device.revoked).toBe(false);
  expect(await ask(page.call, source.id, 'listDevices')).toHaveLength(2);
  await page.decide('approve', request);
  await expectPayments(1);
});

test('a decision carried in a file counts once, as its signer’s, wherever else it is sent from', async () => {
  const { authority, page, consoleOf, decideOffline, reconnect, expectPayments } = await parked();
  const row = await decideOffline();
  const { text } = await page.call('exportDecisions', {});
  await expect(page.call('withdraw', { id: row.id })).rejects.toThrow(/withdrawn/);
  expect(await page.call('importDecisions', { text })).toMatchObject([{ id: row.id }]);

  const carrier = (await consoleOf(await authority.user('desk@example.com', 'viewer'))).page;
  await expect(carrier.call('importDecisions', { text: text.slice(0, -9) })).rejects.toThrow(
    /Nothing was imported/,
  );
  const forged = text.replace(/(\.[\w-]{80})[\w-]{4}([\w-]{2}")/, '$1AAAA$2');
  const [bad] = await carrier.call('importDecisions', { text: forged });
  expect((await carrier.call('send', { id: bad.id })).state).toBe('refused');
  const saved = `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const [carried] = await carrier.call('importDecisions', { text: saved });
  expect(await carrier.call('send', { id: carried.id })).toMatchObject({
    state: 'delivered',
    by: FINANCE,
    file: 'imported',
  });
  expect(await carrier.call('importDecisions', { text })).toMatchObject([{ id: carried.id }]);
  await expectPayments(1);

  authority.advance(25 * 3600);
  expect((await reconnect(row)).state).toBe('delivered');
  await expectPayments(1);
});

test('a decision in a file lapses too', async () => {
  const { authority, page, consoleOf, decideOffline, reconnect, expectPayments } = await parked();
  const row = await decideOffline();
  const { text } = await page.call('exportDecisions', {});
  authority.advance(25 * 3600);
  const carrier = (await consoleOf(ADMIN_TOKEN)).page;
  const [carried] = await carrier.call('importDecisions', { text: text.replace('86400000', '864000000') });
  expect((await carrier.call('send', { id: carried.id })).state).toBe('lapsed');
  expect((await reconnect(row)).state).toBe('lapsed');
  await expectPayments(0);
});

test('an approval that is one of two says so, and a second may come in a file', async () => {
  const { authority, page, request, consoleOf, decideOffline, expectPayments } = await parked({
    gates: [{ scope: 'files:pay', quorum: 2 }],
  });
  await decideOffline();
  const second = (await consoleOf(await authority.user('audit@example.com', 'approver'))).page;
  const first = await second.call('send', { id: (await second.decide('approve', request)).id });
  expect(first).toMatchObject({ state: 'delivered', awaitsQuorum: true });
  expect((await second.decide('approve', request)).state).toBe('stale');
  await expectPayments(0);
  await second.call('importDecisions', await page.call('exportDecisions', {}));
  await expectPayments(1);
});

test('a request for changes carries its suggested arguments', async () => {
  const { authority, page, request, expectPayments } = await parked();
  const revise = {
    kind: 'revise',
    requestId: request.id,
    digest: request.digest,
    text: 'Less',
    data: { amount: 4 },
  };
  expect((await page.call('send', { id: (await page.act(revise)).id })).state).toBe('delivered');
  expect((await authority.request(request.id)).decision).toMatchObject({
    answer: 'revise',
    data: { amount: 4 },
  });
  await expectPayments(0);
});
