import { expect, onTestFinished, test } from 'vitest';
import { AuthorityRefusal } from '../../../main/client/authority-client.ts';
import { spawnAuthority } from '../../support/authority.ts';
import { listen } from '../../support/http-server.ts';

const STARTS = 1000;
const LANES = 50;
/** The stop is sent once this many have reached the downstream server, with every lane still busy. */
const STOP_AFTER = 400;
/** These wait for the acknowledgement, so that some surely come after it. */
const STRAGGLERS = 50;

async function setUp() {
  const arrived = [];
  const underWay = Promise.withResolvers();
  const downstream = await listen((request, response) => {
    if (arrived.push(Number(request.url.split('/').at(-1))) === STOP_AFTER) underWay.resolve();
    response.end();
  });
  onTestFinished(() => downstream.close());
  const routes = [{ methods: ['POST'], path: '/uploads/*', scope: 'upload:{rest}' }];
  const store = { kind: 'gateway', upstream: downstream.url, headers: {}, routes };
  const authority = await spawnAuthority({ config: { credentials: { store } } });
  onTestFinished(() => authority.close());
  // The stop is on the root, two levels above the work.
  const root = await authority.begin({ leaseSeconds: 3600 });
  const middle = await authority.child(root);
  const workers = await Promise.all(Array.from({ length: 10 }, () => authority.child(middle)));
  const workerOf = (n) => workers[n % workers.length];
  return { authority, root, workerOf, downstream, arrived, underWay: underWay.promise };
}

/** Runs `start` for every number while the root is stopped. It returns the refusal's code, if it is refused. */
async function race({ authority, root, underWay }, start) {
  let phase = 'before';
  const stopping = underWay.then(async () => {
    phase = 'racing';
    await authority.stop(root.id);
    phase = 'after';
    return authority.status(root.id);
  });
  const attempts = [];
  const lane = async () => {
    while (attempts.length < STARTS) {
      const attempt = { n: attempts.length };
      if (attempts.push(attempt) > STARTS - STRAGGLERS) await stopping;
      attempt.sent = phase;
      attempt.refused = await start(attempt.n);
    }
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  const late = attempts.filter(({ sent }) => sent === 'after');
  expect(late.length).toBeGreaterThanOrEqual(STRAGGLERS);
  expect(new Set(attempts.map(({ refused }) => refused))).toEqual(new Set([undefined, 'stopped']));
  expect(late.filter(({ refused }) => !refused)).toEqual([]);
  return { attempts, late: new Set(late.map(({ n }) => n)), atAcknowledgement: await stopping };
}

const ascending = (numbers) => numbers.toSorted((one, other) => one - other);

test('of 1,000 tickets racing a stop, those that ran are exactly those listed at its acknowledgement', async () => {
  const rig = await setUp();
  const { authority, workerOf, downstream, arrived } = rig;
  const tickets = await Promise.all(
    Array.from({ length: STARTS }, (_, n) =>
      authority.call('declareEffect', workerOf(n).token, { action: 'upload', scope: 'upload', args: { n } }),
    ),
  );
  const { late, atAcknowledgement } = await race(rig, async (n) => {
    const { id, ticket } = tickets[n];
    try {
      await authority.call('startEffect', ticket, { args: { n } }, { id });
    } catch (error) {
      if (error instanceof AuthorityRefusal) return error.problem.code;
      throw error;
    }
    await (await fetch(`${downstream.url}/uploads/${n}`, { method: 'POST' })).text();
    await authority.call('reportEffect', ticket, { outcome: 'done' }, { id });
    return undefined;
  });

  const numbers = ({ effects }, ...states) =>
    ascending(effects.filter(({ state }) => states.includes(state)).map(({ args }) => args.n));
  expect(arrived.filter((n) => late.has(n))).toEqual([]);
  expect(numbers(atAcknowledgement, 'started', 'done')).toEqual(ascending(arrived));
  expect(numbers(atAcknowledgement, 'blocked')).toHaveLength(STARTS - arrived.length);
  expect(numbers(await authority.status(rig.root.id), 'done')).toEqual(ascending(arrived));
});

test('of 1,000 gateway calls racing a stop, each that got through was listed at its acknowledgement', async () => {
  const rig = await setUp();
  const { authority, workerOf, arrived } = rig;
  const { attempts, late, atAcknowledgement } = await race(rig, async (n) => {
    const response = await fetch(`${authority.url}/v1/gateway/store/uploads/${n}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${workerOf(n).token}` },
      body: 'A document',
    }).catch(() => undefined);
    // A stop cuts a transfer whose answer has already begun by closing the connection.
    const text = await response?.text().catch(() => undefined);
    if (text === undefined) return 'stopped';
    return response.ok ? undefined : JSON.parse(text).code;
  });

  const statesOf = ({ effects }) =>
    new Map(effects.map(({ args, state }) => [Number(args.path.split('/').at(-1)), state]));
  const listed = statesOf(atAcknowledgement);
  const final = statesOf(await authority.status(rig.root.id));
  expect(arrived.filter((n) => late.has(n))).toEqual([]);
  expect(new Set(arrived).size).toBe(arrived.length);
  expect(arrived.filter((n) => !listed.has(n))).toEqual([]);
  expect(final.size).toBe(listed.size);
  // One that was cut in flight may have acted, so it is unknown, and never failed.
  expect(arrived.filter((n) => !['done', 'unknown'].includes(final.get(n)))).toEqual([]);
  expect([...final].filter(([n, state]) => state === 'done' && !arrived.includes(n))).toEqual([]);
  expect(attempts.filter(({ n, refused }) => !refused && final.get(n) !== 'done')).toEqual([]);
});
