import { generateKeyPairSync } from 'node:crypto';
import { connect } from 'node:net';
import { generateAgentCardSignature } from '@a2a-js/sdk';
import { describe, expect, onTestFinished, test } from 'vitest';
import { testConnection } from '../../../main/a2a/connection-test.ts';
import { a2aConnection } from '../../../main/console/sources/plain/kind.ts';
import { makeCertificates } from '../../support/certificates.ts';
import { listen } from '../../support/http-server.ts';
import { startIssuer } from '../../support/issuer.ts';
import { plainAgent, plainConsole } from '../../support/plain-console.ts';

const { ca, server, client } = makeCertificates();
const tried = async (url, settings = {}, secrets = {}) =>
  testConnection(a2aConnection({ url, settings, secrets }));
const works = { listing: { works: 'yes' } };

const requiring = (header, value) => (request, response, next) =>
  request.get(header) === value ? next() : response.sendStatus(401);
const pointingTo = (url) => (card) => ({
  ...card,
  supportedInterfaces: [{ ...card.supportedInterfaces[0], url }],
});

async function serve(handler) {
  const served = await listen(handler);
  onTestFinished(served.close);
  return served;
}

/** An agent that records the Authorization header of every request. */
async function witness() {
  const seen = [];
  const agent = await plainAgent({
    middleware: (request, _response, next) => (seen.push(request.get('authorization')), next()),
  });
  return { ...agent, seen };
}

describe('finding the card', () => {
  test('from URLs as people paste them', async () => {
    const { url, port } = await plainAgent();
    const pasted = [
      `${url}/`,
      ` "${url}"\n`,
      `<${url}/#top>`,
      `127.0.0.1:${port}`,
      `${url}/.well-known/agent-card.json`,
      `${url}/a2a`,
    ];
    for (const text of pasted) expect(await tried(text)).toMatchObject(works);
    await expect(tried(`${url}/another-agent`)).rejects.toThrow('No agent card');
    await expect(tried(url.replace('//', '//user:secret@'))).rejects.toThrow('user name or password');
  });

  test('at the older path, below a prefix', async () => {
    const middleware = (request, response, next) => {
      if (request.url.endsWith('agent-card.json')) return response.sendStatus(404);
      request.url = request.url.replace('/team/.well-known/agent.json', '/.well-known/agent-card.json');
      next();
    };
    expect(await tried(`${(await plainAgent({ middleware })).url}/team`)).toMatchObject(works);
  });

  test('a card that advertises 0.0.0.0 means the host that served it', async () => {
    const agent = await plainAgent({ card: (card) => pointingTo(`http://0.0.0.0:${agent.port}/a2a`)(card) });
    expect((await tried(agent.url, {}, { token: 't' })).protocol).toContain(`${agent.url}/a2a`);
  });

  test('an endpoint override replaces the card’s', async () => {
    const wrong = await witness();
    const agent = await plainAgent({ card: pointingTo(wrong.url) });
    expect(await tried(agent.url, { endpoint: `${agent.url}/a2a` })).toMatchObject(works);
    expect(wrong.seen).toEqual([]);
  });
});

describe('credentials', () => {
  test.each([
    ['authorization', 'Bearer s3cret', undefined],
    ['x-api-key', 's3cret', { kind: 'api-key' }],
    ['x-team-key', 's3cret', { kind: 'api-key', header: 'X-Team-Key' }],
    ['authorization', `Basic ${btoa('ops:s3cret')}`, { kind: 'basic', user: 'ops' }],
  ])('%s: %s, over TLS with a private CA', async (header, value, auth) => {
    const agent = await plainAgent({ tls: server, middleware: requiring(header, value) });
    const settings = { ca: `\ufeff${ca.replaceAll('\n', '\r\n')}`, ...(auth && { auth }) };
    const source = await plainConsole().add(agent.url, { settings, secrets: { token: ' s3cret\n' } });
    expect(source.health).toBe('live');
    await expect(tried(agent.url, settings, { token: 'wrong' })).rejects.toMatchObject({
      kind: 'unauthenticated',
    });
  });

  test('a server from an unknown CA is refused, with advice', async () => {
    await expect(tried((await plainAgent({ tls: server })).url)).rejects.toThrow('private CA');
  });

  test.each(['JSONRPC', 'GRPC'] as const)('mutual TLS over %s', async (transport) => {
    const agent = await plainAgent({ transport, tls: { ...server, ca, requestCert: true } });
    const url = `https://localhost:${agent.port}`;
    const endpoint = agent.grpcPort && `https://localhost:${agent.grpcPort}`;
    const settings = { ca, clientCertificate: client.cert, ...(endpoint && { endpoint }) };
    expect(await tried(url, settings, { clientKey: client.key })).toMatchObject(works);
    await expect(tried(url, { ca })).rejects.toThrow();
  });

  test('gRPC on another port is another origin, and carries the token once that is trusted', async () => {
    const agent = await plainAgent({ transport: 'GRPC' });
    const origin = `http://127.0.0.1:${agent.grpcPort}`;
    await expect(tried(agent.url, {}, { token: 's3cret' })).rejects.toMatchObject({ origin });
    expect(agent.grpcAuthorizations).toEqual([]);
    expect(await tried(agent.url, { trustedOrigins: [origin] }, { token: 's3cret' })).toMatchObject(works);
    expect(agent.grpcAuthorizations).toContain('Bearer s3cret');
  });

  test('OAuth client credentials: one token serves many calls, and a refused one is replaced', async () => {
    const issuer = await startIssuer();
    onTestFinished(issuer.close);
    const tokens = new Set();
    const refused = new Set();
    const agent = await plainAgent({
      async middleware(request, response, next) {
        const token = request.get('authorization')?.slice('Bearer '.length);
        if (!token || refused.has(token) || !(await issuer.isActive(token)))
          return void response.sendStatus(401);
        if (request.method === 'POST') tokens.add(token);
        next();
      },
    });
    const { clientId, clientSecret } = issuer.oauth;
    const settings = { auth: { kind: 'oauth', tokenUrl: `${issuer.url}/token`, clientId } };
    const belay = plainConsole();
    await belay.add(agent.url, { settings, secrets: { token: clientSecret } });
    tokens.clear();
    await belay.sync();
    await belay.sync();
    expect(tokens.size).toBe(1);
    refused.add(...tokens);
    expect(await belay.sync()).toMatchObject([{ health: 'live' }]);
    expect(tokens.size).toBe(2);
    await expect(tried(agent.url, settings, { token: 'wrong' })).rejects.toThrow('gave no token');
  });

  test('an HTTP proxy carries everything, with its own password', async () => {
    const agent = await plainAgent({ tls: server, middleware: requiring('authorization', 'Bearer s3cret') });
    const proxy = await serve((_request, response) => response.writeHead(405).end());
    const tunnels = new Set();
    proxy.server.on('connect', ({ url, headers }, socket) => {
      if (headers['proxy-authorization'] !== `Basic ${btoa('ops:pass')}`)
        return socket.end('HTTP/1.1 407 No\r\n\r\n');
      tunnels.add(url);
      const far = connect(agent.port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
      socket.pipe(far).pipe(socket);
      for (const end of [socket, far])
        end.on('error', () => {}).on('close', () => (socket.destroy(), far.destroy()));
    });
    const settings = { ca, proxy: { url: proxy.url, user: 'ops' } };
    expect(await tried(agent.url, settings, { token: 's3cret', proxyPassword: 'pass' })).toMatchObject(works);
    expect([...tunnels]).toEqual([`127.0.0.1:${agent.port}`]);
    await expect(tried(agent.url, settings, { token: 's3cret', proxyPassword: 'wrong' })).rejects.toThrow(
      '407',
    );
  });

  test.each(['card', 'redirect'])('never follow a %s to another origin without consent', async (how) => {
    const other = await witness();
    const { url } =
      how === 'card'
        ? await plainAgent({ card: pointingTo(`${other.url}/a2a`) })
        : await serve((request, response) =>
            response.writeHead(307, { location: other.url + request.url }).end(),
          );
    await expect(tried(url, {}, { token: 's3cret' })).rejects.toMatchObject({
      name: 'ConsentRequired',
      origin: other.url,
    });
    expect(other.seen).toEqual([]);
    expect(await tried(url, { trustedOrigins: [other.url] }, { token: 's3cret' })).toMatchObject(works);
    expect(other.seen).toContain('Bearer s3cret');
  });

  test('never travel over plain HTTP beyond loopback, consent or not', async () => {
    // Every request goes to this test's own proxy, which would see a leak.
    const agent = await plainAgent();
    const proxy = await serve((_request, response) => response.writeHead(405).end());
    const hosts = new Set();
    proxy.server.on('request', ({ headers }) => hosts.add(headers.host));
    proxy.server.on('connect', ({ url }, socket) => (hosts.add(url), socket.destroy()));
    const settings = { proxy: { url: proxy.url }, trustedOrigins: ['http://agent.invalid'] };
    await expect(tried('http://agent.invalid', settings, { token: 's3cret' })).rejects.toThrow('plain HTTP');
    const auth = { kind: 'oauth', tokenUrl: 'http://issuer.invalid/token', clientId: 'belay' };
    await expect(tried(agent.url, { ...settings, auth }, { token: 's3cret' })).rejects.toThrow('plain HTTP');
    expect([...hosts]).toEqual([]);
  });
});

describe('signed cards', () => {
  const pair = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const { privateKey, publicKey } = pair();
  const keySet = JSON.stringify({ keys: [{ ...publicKey.export({ format: 'jwk' }), kid: 'cards' }] });
  const sign = (jku?) =>
    generateAgentCardSignature(privateKey, { alg: 'ES256', typ: 'JOSE', kid: 'cards', jku });

  test('a pinned key is named, and a changed, unsigned or differently signed card is refused', async () => {
    const [signed, changed, unsigned] = await Promise.all([
      plainAgent({ card: sign() }),
      plainAgent({ card: async (card) => ({ ...(await sign()(card)), name: 'other' }) }),
      plainAgent(),
    ]);
    expect((await tried(signed.url, { cardKeys: keySet })).signature).toMatch(
      /key cards \(thumbprint .+pinned/,
    );
    await expect(tried(changed.url, { cardKeys: keySet })).rejects.toThrow('matches no trusted key');
    await expect(tried(unsigned.url, { cardKeys: keySet })).rejects.toThrow('not signed');
    const cardKeys = pair().publicKey.export({ type: 'spki', format: 'pem' });
    await expect(tried(signed.url, { cardKeys })).rejects.toThrow('matches no trusted key');
  });

  test('a key set that the card names is read only from a trusted origin', async () => {
    let reads = 0;
    const keys = await serve((_request, response) => (reads++, response.end(keySet)));
    const agent = await plainAgent({ card: sign(`${keys.url}/keys`) });
    expect((await tried(agent.url)).signature).toContain('not checked');
    expect(reads).toBe(0);
    expect((await tried(agent.url, { trustedOrigins: [keys.url] })).signature).toContain(
      `read from ${keys.url}/keys`,
    );
  });
});
