import { createSecureContext, rootCertificates } from 'node:tls';
import type { SecureContext } from 'node:tls';
import * as undici from 'undici';
import { isLoopback } from './address.ts';
import type { Connection } from './connection.ts';
import { A2aFailure } from './failure.ts';
import { markRepeatedKeys } from './repeated-keys.ts';

const MAX_RESPONSE_BYTES = 16 * 1024 * 1024;

const NEVER_CONNECTED = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/;
const UNTRUSTED_CERTIFICATE = /^(?!ERR_SSL).*(?:CERT|UNABLE_TO_VERIFY)/;

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

/** One connection's own sockets, TLS and proxy, so that no server can use up another's. */
export class Network {
  readonly secureContext: SecureContext | undefined;
  readonly #proxy: URL | undefined;
  readonly #dispatcher: undici.Dispatcher;

  constructor(connection: Connection) {
    const { proxy } = connection.settings;
    this.secureContext = secureContextOf(connection);
    this.#proxy = proxy && new URL(proxy.url);
    const tls = { secureContext: this.secureContext };
    // Every call brings its own deadline, and a stream may rightly be silent for long.
    const options = { bodyTimeout: 0, allowH2: false };
    this.#dispatcher = proxy
      ? new undici.ProxyAgent({
          ...options,
          uri: proxy.url,
          token: proxyAuthorization(connection),
          requestTls: tls,
          proxyTls: tls,
        })
      : new undici.Agent({ ...options, connect: tls });
  }

  /** Throws unless what is sent to `url` is encrypted or stays on this machine. */
  requirePrivate(url: URL): void {
    if (url.protocol === 'https:' || (isLoopback(url) && isLoopback(this.#proxy ?? url))) return;
    throw cleartext(url);
  }

  /** One request, following no redirect. Any answer but an event stream has been read in full. */
  async send(url: URL, init: RequestInit): Promise<Response> {
    try {
      const response = await undici.fetch(url, {
        ...(init as undici.RequestInit),
        redirect: 'manual',
        dispatcher: this.#dispatcher,
      });
      const headers = new Headers([...response.headers]);
      const wantsStream = new Headers(init.headers).get('accept') === 'text/event-stream';
      const streams = wantsStream && response.ok && headers.get('content-type')?.includes('event-stream');
      const body = streams ? (response.body as ReadableStream) : await boundedText(response);
      return new Response(body || null, { status: response.status, headers });
    } catch (error) {
      throw error instanceof A2aFailure ? error : networkFailure(url, error as Error);
    }
  }

  close(): Promise<void> {
    return this.#dispatcher.destroy();
  }
}

function cleartext(url: URL): A2aFailure {
  return new A2aFailure(
    'misconfigured',
    `Credentials do not travel over plain HTTP beyond this machine. Use HTTPS for ${url.host}.`,
  );
}

function proxyAuthorization({ settings: { proxy }, secrets }: Connection): string | undefined {
  if (!proxy?.user) return undefined;
  const url = new URL(proxy.url);
  if (url.protocol !== 'https:' && !isLoopback(url)) throw cleartext(url);
  return basicAuthorization(proxy.user, secrets.proxyPassword ?? '');
}

export function secureContextOf({ settings, secrets }: Connection): SecureContext | undefined {
  const { ca, clientCertificate: cert } = settings;
  if (!ca && !cert && !secrets.clientKey) return undefined;
  try {
    if (!cert !== !secrets.clientKey) throw new Error('mutual TLS needs both a certificate and its key');
    if (ca && !ca.includes('-----BEGIN CERTIFICATE-----')) throw new Error('the CA is not in PEM form');
    return createSecureContext({
      ca: ca ? [...rootCertificates, ca] : undefined,
      cert,
      key: secrets.clientKey,
    });
  } catch (error) {
    throw new A2aFailure('misconfigured', `The TLS settings cannot be used: ${(error as Error).message}.`);
  }
}

async function boundedText(response: undici.Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > MAX_RESPONSE_BYTES) {
      throw new A2aFailure(
        'oversized',
        `The server's answer is larger than ${MAX_RESPONSE_BYTES >> 20} MiB.`,
      );
    }
    chunks.push(chunk);
  }
  return markRepeatedKeys(new TextDecoder().decode(Buffer.concat(chunks)));
}

function networkFailure(url: URL, error: Error): A2aFailure {
  let cause: NodeJS.ErrnoException = error;
  while (cause.cause instanceof Error) cause = cause.cause;
  const code = String(cause.code ?? '');
  if (UNTRUSTED_CERTIFICATE.test(code)) {
    const advice = 'If it comes from a private CA, add that CA to this source.';
    return new A2aFailure(
      'misconfigured',
      `The certificate of ${url.host} is not trusted (${code}). ${advice}`,
    );
  }
  if (code.endsWith('CERTIFICATE_REQUIRED')) {
    return new A2aFailure(
      'unauthenticated',
      `${url.host} asks for a client certificate. Add one and its key.`,
    );
  }
  const unsent = NEVER_CONNECTED.test(code);
  const why = unsent ? code : cause.message;
  return new A2aFailure('unreachable', `Cannot reach ${url.host}: ${why}`, { unsent, cause: error });
}
