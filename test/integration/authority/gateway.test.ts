import { PassThrough } from 'node:stream';
import pLimit from 'p-limit';
import { Client } from 'undici';
import { readAccess } from '../../../main/client/read-record.ts';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { ADMIN_TOKEN, startTestAuthority } from '../../support/authority.ts';
import { listen } from '../../support/http-server.ts';

let upstream, seen, respond, authority, run, clients;
beforeEach(async () => {
  seen = [];
  clients = [];
  respond = (request, response) =>
    request.on('end', () => response.setHeader('set-cookie', 'session=1').end('ok'));
  upstream = await listen((request, response) => {
    const call = {
      method: request.method,
      url: request.url,
      headers: request.headers,
      body: '',
      closed: false,
    };
    seen.push(call);
    request.on('data', (chunk) => (call.body += chunk));
    response.on('close', () => (call.closed = true));
    respond(request, response);
  });
  const routes = [
    { methods: ['GET'], path: '/files/*', scope: 'files:read:/{rest}' },
    { methods: ['put'], path: '/files/*', scope: 'files:write:/{rest}' },
    { methods: ['POST'], path: '/pay', scope: 'payments:send' },
  ];
  const store = {
    kind: 'gateway',
    upstream: `${upstream.url}/api/`,
    headers: { Authorization: 'Bearer upstream-secret' },
    routes,
    timeoutSeconds: 2,
  };
  authority = await startTestAuthority({
    config: { credentials: { store }, gates: [{ scope: 'payments:send' }] },
  });
  run = await authority.begin({ scopes: ['files:read:/legal/*', 'files:write:/out/*', 'payments:send'] });
});
afterEach(() =>
  Promise.all([authority.close(), upstream.close(), ...clients.map((client) => client.destroy())]),
);

/** Sends the path exactly as written, which fetch would not. */
function through(method, path, { headers, body } = {}) {
  const client = new Client(authority.url);
  clients.push(client);
  return client.request({
    method,
    path: `/v1/gateway/store${path}`,
    body,
    headers: { authorization: `Bearer ${run.token}`, ...headers },
  });
}
const codeOf = async (call) => (await (await call).body.json()).code;
const effects = async () => (await authority.status(run.id)).effects;

test("a read carries the gateway's secret and none of the agent's, and goes to the access log", async () => {
  const headers = { 'x-http-method-override': 'DELETE', cookie: 'a=b' };
  const response = await through('GET', '/files/legal/q%34%20%3f.pdf?page=2', { headers });
  expect([await response.body.text(), response.headers['set-cookie']]).toEqual(['ok', undefined]);
  expect(seen).toMatchObject([
    { url: '/api/files/legal/q4%20%3F.pdf?page=2', headers: { authorization: 'Bearer upstream-secret' } },
  ]);
  expect(Object.keys(seen[0].headers).toSorted()).toEqual(['authorization', 'connection', 'host']);
  expect(await effects()).toEqual([]);
  await expect
    .poll(() => authority.admin('access', undefined, run.id))
    .toMatchObject([{ nodeId: run.id, scope: 'files:read:/legal/q4 ?.pdf', status: 200, bytes: 2 }]);
});

test('a long access log comes in pages, with each call once', async () => {
  const paths = Array.from({ length: 2300 }, (_none, index) => `/files/legal/${index}`);
  const headers = { authorization: `Bearer ${run.token}` };
  const read = async (path) => (await fetch(`${authority.url}/v1/gateway/store${path}`, { headers })).text();
  await pLimit(16).map(paths, read);
  const logged = () => readAccess(authority.client, { bearer: ADMIN_TOKEN, id: run.id });
  await expect.poll(async () => (await logged()).length).toBe(paths.length);
  expect(new Set((await logged()).map(({ path }) => path)).size).toBe(paths.length);
  expect((await authority.admin('access', {}, run.id)).length).toBeLessThan(paths.length);
});

test('a stopped agent cannot fill the access log, and each of its attempts is still counted', async () => {
  await authority.stop(run.id);
  const headers = { authorization: `Bearer ${run.token}` };
  for (let tries = 0; tries < 150; tries++)
    await (await fetch(`${authority.url}/v1/gateway/store/files/legal/a`, { headers })).text();
  authority.advance(61);
  await expect.poll(() => authority.status(run.id)).toMatchObject({ stopped: { refusedAfterStop: 150 } });
  expect(await authority.admin('access', {}, run.id)).toHaveLength(100);
});

test.each([
  '/files/hr/pay.xlsx',
  '/files/legal/../hr/pay.xlsx',
  '/files/legal/%2e%2E/hr/pay.xlsx',
  '/files/legal/%252e%252e/hr/pay.xlsx',
  '/files/legal/..%2fhr',
  '/files/legal/..;/hr',
  '/files/legal/..\\hr',
  '/files/legal//x',
  '/files/legal/%00',
  '/files/legal/%zz',
  '/files/legal/a?_method=DELETE',
  '/admin',
  '@example.invalid/files/legal/a',
])('%s never reaches the upstream', async (path) => {
  const { statusCode, headers } = await through('GET', path);
  expect([Math.floor(statusCode / 100), headers['content-type']]).toEqual([
    4,
    expect.stringContaining('problem+json'),
  ]);
  expect(seen).toEqual([]);
});

test('a write is a started effect before the upstream sees it, and is not sent twice for one key', async () => {
  let whileForwarding;
  respond = async (_request, response) => {
    whileForwarding = await effects();
    response.end();
  };
  const put = () => through('PUT', '/files/out/a', { body: 'text', headers: { 'idempotency-key': 'once' } });
  await put();
  expect(whileForwarding).toMatchObject([{ state: 'started', action: 'store: PUT /files/out/a' }]);
  expect(await codeOf(put())).toBe('already_started');
  expect([await effects(), seen]).toMatchObject([[{ state: 'done' }], [{ body: 'text' }]]);
});

test.each([
  ['a refusal', 'failed', (_request, response) => response.writeHead(403).end()],
  ['a server error', 'unknown', (_request, response) => response.writeHead(503).end()],
  ['a dropped connection', 'unknown', (request) => request.socket.destroy()],
  ['a timeout', 'unknown', () => {}],
])('a write that meets %s is %s, and is tried once', async (_name, state, misbehave) => {
  respond = misbehave;
  await through('PUT', '/files/out/a', { body: 'text' });
  expect([await effects(), seen.length]).toMatchObject([[{ state }], 1]);
});

test('a stop cuts open transfers in both directions, and denies the credential', async () => {
  respond = (request, response) => request.method === 'GET' && response.write('first part');
  const download = await through('GET', '/files/legal/big');
  const downloaded = download.body.text().catch(() => 'cut');
  const source = new PassThrough();
  const upload = through('PUT', '/files/out/big', { body: source }).catch(() => {});
  source.write('before');
  await expect.poll(() => seen[1]?.body).toBe('before');

  await authority.stop(run.id);
  source.write('after');
  await upload;
  expect(await downloaded).toBe('cut');
  await expect.poll(() => seen).toMatchObject([{ closed: true }, { closed: true, body: 'before' }]);
  expect(await codeOf(through('GET', '/files/legal/a'))).toBe('stopped');
  expect(await authority.status(run.id)).toMatchObject({
    nodes: [{ credentials: 'denied' }],
    effects: [{ state: 'unknown' }],
  });
});

test('a gated call goes through once, and only as it was approved', async () => {
  const pay = (amount) => through('POST', '/pay', { body: `{"amount":${amount}}` });
  expect([await codeOf(pay(40)), await codeOf(pay(40))]).toEqual(['awaiting_approval', 'awaiting_approval']);
  const [request] = await authority.first('changes', ADMIN_TOKEN, ({ requests }) => requests);
  expect(request).toMatchObject({ proposal: { args: { body: '{"amount":40}' } } });
  await (
    await authority.device(await authority.user('approver@example.com', 'approver'))
  ).decide(request.id, 'approve');
  expect(await codeOf(pay(4000))).toBe('awaiting_approval');
  expect((await pay(40)).statusCode).toBe(200);
  expect(await codeOf(pay(40))).toBe('awaiting_approval');
  expect(seen).toMatchObject([{ body: '{"amount":40}' }]);
});
