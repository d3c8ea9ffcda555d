import { randomBytes, timingSafeEqual } from 'node:crypto';
import cookie from '@fastify/cookie';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { SIGNED_OUT, usedLink } from './refusals.ts';

const COOKIE = 'belay';
const LOOPBACK_NAMES = ['127.0.0.1', 'localhost'];

export interface Access {
  /** Signs one browser in, once. */
  signInPath: string;
  /** Where the console is served. */
  basePath: string;
}

/**
 * Refuses every request that is not from a signed-in page of this host. When someone tries a link that has
 * been used, `offer` gets a new one for the person who started the host, and says whether it reached them.
 *
 * A browser sends a cookie to every port of a host, so to any other local server that the user visits.
 * This one is scoped to a random path, which those servers cannot know.
 */
export async function requireSignIn(
  server: FastifyInstance,
  offer: (signInPath: string) => boolean,
): Promise<Access> {
  const session = randomText(32);
  const basePath = `/${randomText(12)}/`;
  const route = `${basePath}sign-in`;
  const used: string[] = [];
  let key = randomText(32);
  const signInPath = (): string => `${route}?key=${key}`;
  const isSignedIn = (request: FastifyRequest): boolean => isSecret(request.cookies[COOKIE], session);

  await server.register(cookie);
  server.addHook('onRequest', async (request, reply) => {
    if (!isOwnOrigin(request)) return reply.code(403).send('Belay answers only its own page, on 127.0.0.1.');
    return request.routeOptions.url === route || isSignedIn(request) ? undefined : refuse(reply, SIGNED_OUT);
  });
  server.get<{ Querystring: { key?: unknown } }>(route, (request, reply) => {
    const isCurrent = isSecret(request.query.key, key);
    if (isCurrent && isVisit(request)) {
      used.push(key);
      key = randomText(32);
      // `strict` would withhold the cookie after following the link from another page.
      reply.setCookie(COOKIE, session, { path: basePath, httpOnly: true, sameSite: 'lax' });
    } else if (!isSignedIn(request)) {
      const wasUsed = used.some((each) => isSecret(request.query.key, each));
      return refuse(reply, wasUsed ? usedLink(offer(signInPath())) : SIGNED_OUT);
    }
    return reply.redirect(basePath, 303);
  });
  return { signInPath: signInPath(), basePath };
}

/** A browser may fetch a link ahead, while it is still being pasted, and then throw the answer away. */
function isVisit({ method, headers }: FastifyRequest): boolean {
  return method === 'GET' && headers['sec-purpose'] === undefined;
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

function refuse(reply: FastifyReply, page: string): FastifyReply {
  return reply.code(401).type('text/html; charset=utf-8').send(page);
}

/** Hexadecimal, so that a terminal's link detection takes all of it. */
function randomText(bytes: number): string {
  return randomBytes(bytes).toString('hex');
}
