import { randomBytes, timingSafeEqual } from 'node:crypto';
import cookie from '@fastify/cookie';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';

const SIGN_IN_PATH = '/sign-in';
const COOKIE = 'belay';
const LOOPBACK_NAMES = ['127.0.0.1', 'localhost'];

const SIGNED_OUT_PAGE = `<!doctype html>
<html lang="en">
  <meta charset="utf-8" />
  <meta name="color-scheme" content="dark light" />
  <link rel="icon" href="data:," />
  <title>Belay: signed out</title>
  <main>
    <h1>This browser is not signed in to Belay</h1>
    <p>Open the link that Belay printed in the terminal when it started. Each start has a new link.</p>
    <p>If you no longer have it, run <code>belay web</code> for another.</p>
  </main>
</html>`;

export interface Access {
  /** Signs a browser in, any number of times, until the host ends. */
  signInPath: string;
  /** Where the console is served. */
  basePath: string;
}

/**
 * Refuses every request that is not from a signed-in page of this host.
 *
 * A browser sends a cookie to every port of a host, so to any other local server that the user visits.
 * This one is scoped to a random path, which those servers cannot know.
 */
export async function requireSignIn(server: FastifyInstance): Promise<Access> {
  const key = randomText(32);
  const session = randomText(32);
  const basePath = `/${randomText(12)}/`;

  await server.register(cookie);
  server.addHook('onRequest', async (request, reply) => {
    if (!isOwnOrigin(request)) return reply.code(403).send('Belay answers only its own page, on 127.0.0.1.');
    if (request.routeOptions.url === SIGN_IN_PATH) return undefined;
    return isSecret(request.cookies[COOKIE], session) ? undefined : signedOut(reply);
  });
  server.get<{ Querystring: { key?: unknown } }>(SIGN_IN_PATH, (request, reply) => {
    if (!isSecret(request.query.key, key)) return signedOut(reply);
    // `strict` would withhold the cookie after following the link from another page.
    reply.setCookie(COOKIE, session, { path: basePath, httpOnly: true, sameSite: 'lax' });
    return reply.redirect(basePath, 303);
  });
  return { signInPath: `${SIGN_IN_PATH}?key=${key}`, basePath };
}

/** The Host check defeats DNS rebinding. Any port passes it, so that a forwarded one works. */
function isOwnOrigin({ hostname, headers, ws }: FastifyRequest): boolean {
  if (!LOOPBACK_NAMES.includes(hostname)) return false;
  return headers.origin === undefined ? !ws : headers.origin === `http://${headers.host}`;
}

function isSecret(offered: unknown, secret: string): boolean {
  if (typeof offered !== 'string') return false;
  const bytes = Buffer.from(offered);
  return bytes.length === secret.length && timingSafeEqual(bytes, Buffer.from(secret));
}

function signedOut(reply: FastifyReply): FastifyReply {
  return reply.code(401).type('text/html; charset=utf-8').send(SIGNED_OUT_PAGE);
}

/** Hexadecimal, so that a terminal's link detection takes all of it. */
function randomText(bytes: number): string {
  return randomBytes(bytes).toString('hex');
}
