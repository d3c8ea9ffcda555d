import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { ADMIN_TOKEN, startTestAuthority } from '../../support/authority.ts';
import { listen } from '../../support/http-server.ts';

/** An operation in which one part was stopped and contained ten minutes ago, and two others still run. */
async function afterAnEarlierStop(config) {
  const authority = await startTestAuthority({ config });
  onTestFinished(() => authority.close());
  const root = await authority.begin({ leaseSeconds: 3600 });
  await authority.stop((await authority.delegate(root)).id);
  const parts = [
    await authority.child(root, { agent: 'one' }),
    await authority.child(root, { agent: 'two' }),
  ];
  authority.advance(600);
  return { authority, parts };
}

test('each stop in an operation is announced as overdue by its own time', async () => {
  const told = [];
  const receiver = await listen(async (request, response) => {
    told.push(...(await json(request)).notices);
    response.end();
  });
  onTestFinished(() => receiver.close());
  const webhook = { url: receiver.url, secret: Buffer.alloc(32).toString('base64'), groupSeconds: 1 };
  const { authority, parts } = await afterAnEarlierStop({ webhooks: [webhook] });
  const expected = [];
  for (const [index, { id }] of parts.entries()) {
    const time = new Date((await authority.stop(id)).stoppedAt).toISOString();
    expected.push({ kind: 'containment-overdue', id, agent: ['one', 'two'][index], time });
    authority.advance(121);
    await expect.poll(() => told).toMatchObject(expected);
  }
});

test('after a restart, the oldest uncontained stop is not dated from one that was contained', async () => {
  const { authority, parts } = await afterAnEarlierStop({});
  await authority.stop(parts[0].id);
  await authority.restart(async () => authority.advance(30));
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  const metrics = await (await fetch(`${authority.url}/metrics`, { headers })).text();
  const seconds = Number(/^belay_oldest_uncontained_seconds (.+)$/m.exec(metrics)[1]);
  expect(seconds).toBeGreaterThanOrEqual(30);
  expect(seconds).toBeLessThan(600);
});
