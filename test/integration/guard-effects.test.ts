import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { EffectFailed, Tickets } from '../../main/guard/index.ts';
import type { Ticket } from '../../main/guard/index.ts';
import { deadUrl } from '../support/authority.ts';
import { serve, serveGuarded, startLink, startRig, stateOf } from '../support/guarded-agent.ts';

const upload = { action: 'upload', scope: 'files:write', args: { file: 'a.zip' } };

async function queuedTicket() {
  const rig = await startRig();
  let ticket!: Ticket;
  const agent = await serveGuarded(rig, 'worker', async (run) => (ticket = await run.declare(upload)));
  const { id, grant } = await rig.open('worker');
  await agent.send({ grant, wait: true });
  const link = await startLink(rig.url);
  const tickets = new Tickets(link.url);
  onTestFinished(() => tickets.close());
  return { rig, id, ticket, link, tickets };
}

/** A queue's worker in a process of its own. Prints what it did, or why not. */
async function queueWorker(authority: string, ticket: Ticket) {
  const script = `
    import { Tickets } from '${pathToFileURL(join(import.meta.dirname, '../../main/guard/core/tickets.ts')).href}';
    const { authority, ticket } = JSON.parse(process.env.JOB);
    console.log(await new Tickets(authority).perform(ticket, ({ file }) => file).catch((error) => error.code));`;
  const env = { JOB: JSON.stringify({ authority, ticket }) };
  return (
    await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env })
  ).stdout.trim();
}

test('only a certain failure is `failed`; an error or a timeout is `unknown`', async () => {
  const rig = await startRig();
  const agent = await serveGuarded(rig, 'worker', async (run) => {
    await run.effect(upload, () => 'sent');
    await run.effect(upload, () => Promise.reject(new EffectFailed('Refused'))).catch(() => {});
    await run.effect(upload, () => Promise.reject(new Error('Connection reset'))).catch(() => {});
    const timesOut = (_: unknown, signal: AbortSignal) =>
      once(signal, 'abort').then(() => Promise.reject(new EffectFailed()));
    await run.effect({ ...upload, timeoutSeconds: 1 }, timesOut).catch(() => {});
  });
  const { id, grant } = await rig.open('worker');
  await agent.send({ grant, wait: true });
  expect(await rig.effects(id)).toEqual(['done', 'failed', 'unknown', 'unknown']);
});

test('long text is not lost where it is cut in the middle of a character', async () => {
  const rig = await startRig();
  const text = `a${'😀'.repeat(15_000)}`;
  const agent = await serveGuarded(rig, 'worker', (run) =>
    run.effect(upload, () => Promise.reject(new EffectFailed(text))).catch(() => {}),
  );
  const { id, grant } = await rig.open('worker');
  await agent.send({ grant, text, wait: true });
  expect(await rig.effects(id)).toEqual(['failed']);
  await expect
    .poll(async () => (await rig.admin('transcript', undefined, id)).messages[0]?.text)
    .toMatch(/^a😀/);
});

test('a stop aborts a started effect, which stays unknown', async () => {
  const rig = await startRig();
  const began = Promise.withResolvers<void>();
  const agent = await serveGuarded(rig, 'worker', (run) =>
    run.effect(upload, async (_, signal) => {
      began.resolve();
      await once(signal, 'abort');
      signal.throwIfAborted();
    }),
  );
  const { id, grant } = await rig.open('worker');
  await agent.send({ grant });
  await began.promise;
  await rig.stop(id);
  await expect
    .poll(() => rig.status(id))
    .toMatchObject({
      verdict: 'stopping',
      nodes: [{ cessation: 'confirmed' }],
      effects: [{ state: 'unknown' }],
    });
});

test('a result outlasts a partition, a lapsed lease and a stop', async () => {
  const rig = await startRig();
  const lapsed = Promise.withResolvers<void>();
  const agent = await serveGuarded(rig, 'worker', (run) =>
    run.effect(upload, async (_, signal) => {
      agent.link.cut();
      rig.skip(30);
      await once(signal, 'abort');
      lapsed.resolve();
    }),
  );
  const { id, grant } = await rig.open('worker');
  await agent.send({ grant });
  await lapsed.promise;
  await rig.stop(id);
  agent.link.mend();
  await expect
    .poll(() => rig.status(id))
    .toMatchObject({ verdict: 'contained', effects: [{ state: 'done' }] });
});

test('of several queue workers with one ticket, one runs it, after the task has ended', async () => {
  const { rig, id, ticket } = await queuedTicket();
  const results = await Promise.all([1, 2, 3].map(() => queueWorker(rig.url, ticket)));
  expect(results.sort()).toEqual(['a.zip', 'already_started', 'already_started']);
  expect(await rig.effects(id)).toEqual(['done']);
});

test('a hold gives the job back to its queue, and a stop blocks it', async () => {
  const { rig, id, ticket, tickets } = await queuedTicket();
  const work = vi.fn();
  await rig.admin('hold', { reason: 'Test' }, id);
  await expect(tickets.perform(ticket, work)).rejects.toMatchObject({ code: 'held', retryable: true });
  await rig.stop(id);
  await expect(tickets.perform(ticket, work)).rejects.toMatchObject({ code: 'stopped', retryable: false });
  expect(work).not.toHaveBeenCalled();
  expect(await rig.effects(id)).toEqual(['blocked']);
});

test('a start whose reply is lost runs once', async () => {
  const { rig, id, ticket, tickets, link } = await queuedTicket();
  const work = vi.fn();
  link.onReply = vi.fn().mockReturnValueOnce('lose');
  await tickets.perform(ticket, work);
  expect(work).toHaveBeenCalledOnce();
  expect(await rig.effects(id)).toEqual(['done']);
});

test('a start whose reply is lost before a stop never runs, and says so', async () => {
  const { rig, id, ticket, tickets, link } = await queuedTicket();
  const work = vi.fn();
  link.onReply = vi.fn().mockImplementationOnce(() => rig.stop(id).then(() => 'lose'));
  await expect(tickets.perform(ticket, work)).rejects.toMatchObject({ code: 'stopped' });
  expect(work).not.toHaveBeenCalled();
  expect(await rig.effects(id)).toEqual(['failed']);
});

test('a compensation runs its handler; one with no handler stays open', async () => {
  const rig = await startRig();
  const remove = vi.fn();
  const agent = await serveGuarded(
    rig,
    'worker',
    async (run) => {
      await run.effect({ ...upload, compensation: { action: 'remove' } }, () => {});
      await run.effect({ ...upload, compensation: { action: 'constructor' } }, () => {});
    },
    { compensations: { remove } },
  );
  const { id, grant } = await rig.open('worker');
  expect(stateOf(await agent.send({ grant, wait: true }))).toBe('COMPLETED');
  await rig.stop(id);
  for (const effect of (await rig.status(id)).effects)
    await rig.admin('compensateEffect', { reason: 'Test' }, effect.id);
  const states = async () =>
    (await rig.status(id)).effects.map(({ reconciliation }) => reconciliation?.state);
  await expect.poll(states).toEqual(['compensated', 'compensation-failed']);
  expect(remove).toHaveBeenCalledExactlyOnceWith(upload.args, expect.any(AbortSignal));
});

test("the gateway lends its secret to a run, and the run's own credentials are on the record", async () => {
  const seen: unknown[] = [];
  const upstream = await serve(
    createServer(
      (request, response) => (seen.push([request.url, request.headers.authorization]), response.end('Text')),
    ),
  );
  const routes = [{ methods: ['GET'], path: '/*', scope: 'files:read:{path}' }];
  const rig = await startRig({
    credentials: { store: { kind: 'gateway', upstream, headers: { authorization: 'Bearer kept' }, routes } },
  });
  const agent = await serveGuarded(rig, 'worker', async (run) => {
    expect(await (await run.fetch('store', '/legal/a.txt')).text()).toBe('Text');
    await expect(run.fetch('store', '../../finish')).rejects.toMatchObject({ code: 'invalid_request' });
    await run.credential('warehouse', {});
  });
  const { id, grant } = await rig.open('worker');
  expect(stateOf(await agent.send({ grant, wait: true }))).toBe('COMPLETED');
  expect(seen).toEqual([['/legal/a.txt', 'Bearer kept']]);
  await rig.stop(id);
  expect((await rig.root(id)).credentialRows).toMatchObject([
    { name: 'store', state: 'denied' },
    { name: 'warehouse', state: 'unmanaged' },
  ]);
});

test('effects and gateway calls go on when the first replica is down', async () => {
  const deadReplica = await deadUrl();
  const rig = await startRig();
  const work = vi.fn();
  const agent = await serveGuarded(
    rig,
    'worker',
    async (run) => {
      const response = await run.fetch('unconfigured', '/a.txt');
      await run.effect(upload, () => work(response.status));
    },
    { deadReplica },
  );
  await agent.send({ grant: (await rig.open('worker')).grant, wait: true });
  expect(work).toHaveBeenCalledExactlyOnceWith(404);
});
