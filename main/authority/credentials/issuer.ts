import * as oauth from 'openid-client';
import { request } from 'undici';
import type { IssuedConfig, OauthConfig } from '../config.ts';

const TIMEOUT_SECONDS = 10;

/** The outside party that issues one kind of credential, and may be able to revoke it. */
export class Issuer {
  readonly config: IssuedConfig;
  #client: oauth.Configuration | undefined;

  constructor(config: IssuedConfig) {
    this.config = config;
  }

  async issue(): Promise<{ token: string; lifetimeSeconds: number | undefined }> {
    const client = await this.#connect();
    if (!client) throw new Error('it has no oauth settings, so the agent must bring its own token');
    const granted = await oauth.clientCredentialsGrant(client, this.config.oauth?.parameters);
    return { token: granted.access_token, lifetimeSeconds: granted.expires_in };
  }

  /** RFC 7662, where the issuer offers it. */
  async introspect(token: string): Promise<oauth.IntrospectionResponse | undefined> {
    const client = await this.#connect();
    return client?.serverMetadata().introspection_endpoint
      ? oauth.tokenIntrospection(client, token)
      : undefined;
  }

  /** Returns the evidence that the token is dead, or throws why it may not be. */
  async revoke(token: string, credentialId: string, signal: AbortSignal): Promise<string> {
    const how = await this.#askToRevoke(token, credentialId, signal);
    const after = await this.introspect(token);
    if (after?.active) throw new Error(`${how}, but introspection says that the token is still active`);
    return after
      ? `${how}, and introspection says that it is inactive.`
      : `${how}. Nothing offers to verify it.`;
  }

  async #askToRevoke(token: string, id: string, signal: AbortSignal): Promise<string> {
    const webhook = this.config.kind === 'revocable' ? this.config.webhook : undefined;
    if (!webhook) {
      const client = await this.#connect();
      if (!client) throw new Error('the configuration no longer says how to revoke it');
      await oauth.tokenRevocation(client, token);
      return 'The issuer accepted the revocation';
    }
    const { statusCode, body } = await request(webhook.url, {
      method: 'POST',
      headers: { ...webhook.headers, 'content-type': 'application/json' },
      body: JSON.stringify({ id, token }),
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_SECONDS * 1000)]),
    });
    await body.dump();
    // 202 promises to do it later, which is not evidence that it was done.
    if (statusCode >= 300 || statusCode === 202) throw new Error(`the webhook answered HTTP ${statusCode}`);
    return 'The webhook accepted the revocation';
  }

  async #connect(): Promise<oauth.Configuration | undefined> {
    if (this.config.oauth) this.#client ??= await connect(this.config.oauth);
    return this.#client;
  }
}

async function connect({
  issuer,
  clientId,
  clientSecret,
  clientAuthentication,
  endpoints,
}: OauthConfig): Promise<oauth.Configuration> {
  const authentication = (
    clientAuthentication === 'basic' ? oauth.ClientSecretBasic : oauth.ClientSecretPost
  )(clientSecret);
  // The configuration admits plain HTTP only on loopback.
  const onLoopback = issuer.startsWith('http:') ? [oauth.allowInsecureRequests] : [];
  if (!endpoints) {
    return oauth.discovery(new URL(issuer), clientId, {}, authentication, {
      execute: onLoopback,
      timeout: TIMEOUT_SECONDS,
    });
  }
  const metadata = {
    issuer,
    token_endpoint: endpoints.token,
    revocation_endpoint: endpoints.revocation,
    introspection_endpoint: endpoints.introspection,
  };
  const client = new oauth.Configuration(metadata, clientId, {}, authentication);
  client.timeout = TIMEOUT_SECONDS;
  for (const allow of onLoopback) allow(client);
  return client;
}

/** What went wrong with an issuer, in words that hold no token. */
export function describeFailure(error: unknown): string {
  const { message, cause, error: code } = error as Error & { error?: string };
  return [message, code, (cause as { code?: string } | undefined)?.code]
    .filter(Boolean)
    .join(': ')
    .slice(0, 300)
    .toWellFormed();
}
