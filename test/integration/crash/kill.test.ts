import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { AuthorityRefusal } from '../../../main/client/authority-client.ts';
import { ADMIN_TOKEN, spawnAuthority } from '../../support/authority.ts';
import { listen } from '../../support/http-server.ts';

const KILLS = 50;
const LANES = 8;

/** An issuer that fails every revocation until it is mended. */
async function startWebhook() {
  const webhook = { mended: false, revoked: new Set() };
  const server = await listen(async (request, response) => {
    const body = await text(request).catch(() => '');
    if (webhook.mended) webhook.revoked.add(JSON.parse(body).token);
    response.writeHead(webhook.mended ? 200 : 503).end();
  });
  onTestFinished(() => server.close());
  return Object.assign(webhook, { url: server.url });
}

/** Callers that repeat each write, under its idempotency key, until it is acknowledged. */
class Load extends EventEmitter {
  units = [];
  cutShort = 0;
  ending = false;
  #authority;

  constructor(authority) {
    super();
    this.#authority = authority;
  }

  async run(root, agentKey) {
    while (!this.ending) await this.#unit(root, agentKey);
  }

  /** A worker that takes a credential, does one effect, queues another, and is stopped. */
  async #unit(root, agentKey) {
    const part = { title: 'A part', agent: 'worker', scopes: ['*'] };
    const { id, grant } = await this.#write('delegate', root.token, part);
    const { token } = await this.#write('claim', agentKey, { grant, taskId: id });
    const secret = randomUUID();
    await this.#write('credential', token, { name: 'storage', token: secret });
    const done = await this.#write('declareEffect', token, { action: 'upload', scope: 'upload' });
    await this.#write('startEffect', done.ticket, {}, done.id);
    await this.#write('reportEffect', done.ticket, { outcome: 'done' }, done.id);
    const queued = await this.#write('declareEffect', token, { action: 'upload', scope: 'upload' });
    const { stoppedAt } = await this.#write('stop', ADMIN_TOKEN, { reason: 'A test' }, id);
    this.units.push({ id, token, secret, done, queued, stoppedAt });
  }

  async #write(name, bearer, body, id) {
    const idempotencyKey = randomUUID();
    for (;;) {
      try {
        const reply = await this.#authority.call(name, bearer, body, { id, idempotencyKey });
        this.emit('acknowledged');
        return reply;
      } catch (error) {
        if (error instanceof AuthorityRefusal || !error.code) throw error;
        if (error.code !== 'ECONNREFUSED') this.cutShort++;
        await setTimeout(50);
      }
    }
  }
}

test(
  '50 kills under load lose nothing acknowledged, and containment resumes',
  { timeout: 300_000 },
  async () => {
    const webhook = await startWebhook();
    const storage = { kind: 'revocable', scope: 'storage', webhook: { url: webhook.url } };
    const authority = await spawnAuthority({ config: { credentials: { storage } } });
    onTestFinished(() => authority.close());
    const root = await authority.begin({ leaseSeconds: 3600 });
    const agentKey = await authority.agent('worker');
    const load = new Load(authority);
    const lanes = Promise.all(Array.from({ length: LANES }, () => load.run(root, agentKey)));

    for (let kill = 1; kill <= KILLS; kill++) {
      // Uneven, so that the kills fall on every kind of write.
      for (let wait = 2 + (kill % 7); wait > 0; wait--)
        await Promise.race([once(load, 'acknowledged'), lanes]);
      await setTimeout(kill % 10);
      await authority.kill();
      await authority.start();
    }
    load.ending = true;
    await lanes;
    const { units } = load;
    expect(load.cutShort).toBeGreaterThan(KILLS);

    // Nobody calls this last process until it has revoked everything, so only its log can have told it to.
    await authority.kill();
    webhook.mended = true;
    await authority.start();
    await expect.poll(() => webhook.revoked).toEqual(new Set(units.map(({ secret }) => secret)));

    const facts = async () => {
      const { nodes, effects } = await authority.status(root.id);
      return {
        nodes: new Map(
          nodes.slice(1).map((node) => [node.id, [node.stoppedAt, node.cancellation, node.credentials]]),
        ),
        effects: new Map(effects.map(({ id, state }) => [id, state])),
      };
    };
    // Exactly these: a repeated write made no second node or effect.
    await expect.poll(facts).toEqual({
      nodes: new Map(units.map(({ id, stoppedAt }) => [id, [stoppedAt, 'unreachable', 'revoked']])),
      effects: new Map(
        units.flatMap(({ done, queued }) => [
          [done.id, 'done'],
          [queued.id, 'blocked'],
        ]),
      ),
    });

    const orders = authority.client.follow('control', { bearer: agentKey });
    const { stop } = (await orders.next()).value;
    await orders.return();
    expect(new Set(stop.map(({ id }) => id))).toEqual(new Set(units.map(({ id }) => id)));
    await authority.call('report', agentKey, {
      finish: units.map(({ token }) => ({ token, state: 'canceled' })),
    });
    await authority.call('finish', root.token, { state: 'completed' });
    expect((await authority.status(root.id)).verdict).toBe('contained');
  },
);
