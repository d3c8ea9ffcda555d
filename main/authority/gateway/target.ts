import type { IncomingHttpHeaders } from 'node:http';
import { Refusal } from '../../../shared/record/refusal.ts';
import { covers, scopeFault } from '../../../shared/record/scope.ts';
import type { GatewayConfig } from '../config.ts';

/** An allow-list, because a header such as X-HTTP-Method-Override changes what a request does. */
const FORWARDED_HEADERS = new Set([
  'accept',
  'accept-encoding',
  'accept-language',
  'content-encoding',
  'content-length',
  'content-type',
  'idempotency-key',
  'if-match',
  'if-modified-since',
  'if-none-match',
  'if-range',
  'if-unmodified-since',
  'range',
  'user-agent',
]);

/** The request that the gateway will really send, and the scope that follows from it. */
export interface Target {
  name: string;
  config: GatewayConfig;
  method: string;
  /** Decoded. */
  path: string;
  query: string;
  headers: Record<string, string>;
  scope: string;
  mutates: boolean;
  cost: number;
}

/** `rest` is what follows the credential's name in the URL, exactly as it was sent. */
export function resolveTarget(
  name: string,
  config: GatewayConfig,
  method: string,
  rest: string,
  sent: IncomingHttpHeaders,
): Target {
  const mark = rest.includes('?') ? rest.indexOf('?') : rest.length;
  const path = normalise(rest.slice(0, mark));
  const query = rest.slice(mark);
  if (new URLSearchParams(query).has('_method')) refuse('A _method parameter would change the method.');
  const route = config.routes.find(
    (each) => (each.methods as string[]).includes(method) && covers(each.path, path),
  );
  if (!route) throw new Refusal('forbidden', `${name} has no route for ${method} ${path}.`);
  const filling = { path, rest: route.path.endsWith('*') ? path.slice(route.path.length - 1) : '' };
  const scope = route.scope.replace(/\{(path|rest)\}/g, (_whole, part: 'path' | 'rest') => filling[part]);
  const fault = scopeFault(scope);
  if (fault) refuse(`The scope of this path ${fault}.`);
  const forwarded = Object.entries(sent).filter(
    ([header]) => FORWARDED_HEADERS.has(header) || config.forwardHeaders.includes(header),
  );
  const headers = Object.fromEntries(forwarded.map(([header, value]) => [header, String(value)]));
  const mutates = !route.readOnly && method !== 'GET' && method !== 'HEAD';
  return { name, config, method, path, query, headers, scope, mutates, cost: route.cost };
}

/** Refuses every path that the upstream could read as another. */
function normalise(raw: string): string {
  const segments = raw.split('/').slice(1).map(decode);
  if (segments.slice(0, -1).includes('')) refuse('The path has an empty segment.');
  for (const segment of segments) {
    if (segment === '.' || segment === '..') refuse('The path has a . or .. segment.');
    if (/[/\\*;]/.test(segment) || (segment && scopeFault(segment))) {
      refuse('The path has an encoded separator, a control character, a ; or a *.');
    }
  }
  return `/${segments.join('/')}`;
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return refuse('The path has a broken percent-escape.');
  }
}

/** The path and query on the upstream's origin. */
export function upstreamPath({ config, path, query }: Target): string {
  const encoded = encodeURI(path).replace(/[?#]/g, encodeURIComponent);
  return new URL(config.upstream).pathname.replace(/\/$/, '') + encoded + query;
}

function refuse(detail: string): never {
  throw new Refusal('invalid_request', detail, { field: 'path' });
}
