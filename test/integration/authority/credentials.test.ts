import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { ADMIN_TOKEN, refusal, startTestAuthority } from '../../support/authority.ts';
import { listen } from '../../support/http-server.ts';
import { startIssuer } from '../../support/issuer.ts';

let issuer, webhook, webhookCalls, authority, run;
beforeEach(async () => {
  issuer = await startIssuer();
  webhookCalls = [];
  webhook = await listen(async (request, response) => {
    webhookCalls.push({ authorization: request.headers.authorization, ...(await json(request)) });
    response.writeHead([500, 202][webhookCalls.length - 1] ?? 204).end();
  });
  const credentials = {
    warehouse: { kind: 'revocable', scope: 'warehouse:read', oauth: issuer.oauth },
    signed: { kind: 'expiring', scope: 'warehouse:read', oauth: issuer.oauth },
    legacy: {
      kind: 'revocable',
      scope: 'legacy',
      webhook: { url: webhook.url, headers: { Authorization: 'Bearer hook' } },
    },
  };
  authority = await startTestAuthority({ config: { credentials, gates: [{ scope: 'payments:send' }] } });
  run = await authority.begin({
    scopes: ['warehouse:read', 'files:read:/*', 'payments:*'],
    leaseSeconds: 3600,
  });
});
afterEach(() => Promise.all([authority.close(), issuer.close(), webhook.close()]));

const credential = (body, by = run) => authority.call('credential', by.token, body);
const root = async () => (await authority.status(run.id)).nodes[0];
const verdict = async () => (await authority.status(run.id)).verdict;
async function stopAndReturn() {
  await authority.stop(run.id);
  await authority.call('finish', run.token, { state: 'canceled' });
}

test('a revocable token stays live until the issuer itself says that it is dead, across a restart', async () => {
  const { token } = await credential({ name: 'warehouse' });
  expect(await issuer.isActive(token)).toBe(true);
  issuer.intercept = (request, response) => request.url.endsWith('/revocation') && response.end();
  await stopAndReturn();
  await expect.poll(async () => (await root()).credentialRows[0].evidence).toContain('still active');
  expect([await verdict(), (await root()).credentials]).toEqual(['stopping', 'live']);

  await authority.restart(async () => void (issuer.intercept = () => false));
  await expect.poll(verdict).toBe('contained');
  expect((await root()).credentials).toBe('revoked');
  expect(await issuer.isActive(token)).toBe(false);
  expect(await refusal(credential({ name: 'warehouse' }))).toMatchObject({ code: 'stopped' });
});

test('a token is revoked when its work ends without a stop, too', async () => {
  const { token } = await credential({ name: 'warehouse' });
  await authority.call('finish', run.token, { state: 'completed' });
  await expect.poll(() => issuer.isActive(token)).toBe(false);
});

test('a token is issued only within scope', async () => {
  const narrow = await authority.child(run, { scopes: ['files:read:/*'] });
  expect(await refusal(credential({ name: 'warehouse' }, narrow))).toMatchObject({ code: 'scope_exceeded' });
});

test("an agent's own token is taken after a stop, and counts as revocable only if the issuer knows it", async () => {
  const token = await issuer.issue();
  await stopAndReturn();
  await credential({ name: 'warehouse', token });
  await credential({ name: 'warehouse', token: 'from-another-issuer' });
  await expect
    .poll(async () => (await root()).credentialRows.map(({ state }) => state))
    .toEqual(['revoked', 'unmanaged']);
  expect([await issuer.isActive(token), await verdict()]).toEqual([false, 'stopping']);
  await authority.admin('attest', { reason: 'Rotated by hand', credentials: true }, run.id);
  expect([(await root()).credentials, await verdict()]).toEqual(['attested', 'contained']);
});

test('a webhook is called until it says that it is done', async () => {
  const { id } = await credential({ name: 'legacy', token: 'a-legacy-session' });
  await stopAndReturn();
  await expect.poll(verdict).toBe('contained');
  expect(webhookCalls).toEqual(
    Array.from({ length: 3 }, () => ({ authorization: 'Bearer hook', id, token: 'a-legacy-session' })),
  );
});

test("an agent's word that a token has expired does not spare it the revocation", async () => {
  await credential({ name: 'legacy', token: 'a-legacy-session', expiresAt: authority.clock() + 1000 });
  authority.advance(5);
  await stopAndReturn();
  await expect.poll(verdict).toBe('contained');
  expect([webhookCalls.at(-1)?.token, (await root()).credentials]).toEqual(['a-legacy-session', 'revoked']);
});

test.for([10, 4000])(
  'a quarantine reaches finished work with an unmanaged credential, %i s on',
  async (seconds) => {
    await credential({ name: 'own', held: true });
    await authority.call('finish', run.token, { state: 'completed' });
    authority.advance(seconds);
    await authority.admin('note', { text: 'Logs what the clock has brought' }, run.id);
    await authority.restart(async () => authority.advance(10));
    await expect
      .poll(() => authority.admin('quarantine', { reason: 'Key leaked' }, 'worker'))
      .toEqual({ operations: [run.id] });
    expect((await authority.admin('exposure', {}, 'worker')).verdict).toBe('stopping');
  },
);

test('short-lived credentials are bounded too, and a row lists only the last of the dead', async () => {
  const shortLived = () => credential({ name: 'own', expiresAt: authority.clock() + 20_000 });
  for (let batch = 0; batch < 20; batch++) {
    await Promise.all(Array.from({ length: 100 }, shortLived));
    authority.advance(30);
  }
  expect(await refusal(shortLived())).toMatchObject({ code: 'limit_exceeded', limit: 'credentials' });
  expect((await root()).credentialRows).toHaveLength(20);
});

test('a token that only expires is exposure until its end time', async () => {
  const { expiresAt } = await credential({ name: 'signed' });
  await stopAndReturn();
  expect(await root()).toMatchObject({ credentials: 'expiring', credentialRows: [{ expiresAt }] });
  expect(await verdict()).toBe('stopping');
  authority.advance(601);
  await expect.poll(verdict).toBe('contained');
  expect((await root()).credentials).toBe('expired');
});

test.runIf(process.env.BELAY_TEST_STORE !== 'postgres')(
  'no file of the authority holds a secret in the clear',
  async () => {
    const { token } = await credential({ name: 'warehouse' });
    const { ticket } = await authority.call(
      'declareEffect',
      run.token,
      { action: 'a', scope: 'warehouse:read' },
      { idempotencyKey: 'k' },
    );
    const secrets = [
      token,
      ticket,
      run.token,
      run.grant,
      ADMIN_TOKEN,
      await authority.agent('worker'),
      issuer.oauth.clientSecret,
    ];
    await authority.restart(async () => {
      const folder = join(authority.home, 'authority');
      const stored = readdirSync(folder)
        .map((name) => readFileSync(join(folder, name), 'latin1'))
        .join();
      expect(stored).toContain(run.id);
      for (const secret of secrets) expect(stored).not.toContain(secret);
    });
  },
);

test('introspection tells an API gateway what a claim token may do now', async () => {
  const introspect = (token, password = ADMIN_TOKEN) =>
    fetch(`${authority.url}/v1/introspect`, {
      method: 'POST',
      headers: { authorization: `Basic ${btoa(`gateway:${password}`)}` },
      body: new URLSearchParams({ token }),
    }).then((response) => response.json());
  expect(await introspect(run.token, 'wrong')).toMatchObject({ code: 'unauthenticated' });
  expect(await introspect(run.token)).toMatchObject({
    active: true,
    sub: run.id,
    scope: 'warehouse:read files:read:/*',
  });
  expect(await introspect(run.grant)).toEqual({ active: false });
  const sly = await authority.child(run, { scopes: ['files:read:/a admin'] });
  expect((await introspect(sly.token)).scope).toBe('files:read:/a%20admin');
  await authority.stop(run.id);
  expect(await introspect(sly.token)).toEqual({ active: false });
});
