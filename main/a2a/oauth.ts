import * as openid from 'openid-client';
import type { ConnectionSettings } from './connection.ts';
import { A2aFailure, asFailure } from './failure.ts';
import type { Network } from './network.ts';

type OAuthSettings = Extract<ConnectionSettings['auth'], { kind: 'oauth' }>;

const TIMEOUT_SECONDS = 10;
const DEFAULT_LIFETIME_SECONDS = 300;
/** A token is replaced before it ends, so that it does not expire in flight. */
const USABLE_SHARE = 0.8;

export interface AccessToken {
  value: string;
  renewAt: number;
}

/** Runs the client credentials grant. */
export async function requestToken(
  { tokenUrl, clientId, scope, audience }: OAuthSettings,
  clientSecret: string,
  network: Network,
): Promise<AccessToken> {
  const url = new URL(tokenUrl);
  network.requirePrivate(url);
  const server = { issuer: url.origin, token_endpoint: tokenUrl };
  const client = new openid.Configuration(server, clientId, {}, openid.ClientSecretBasic(clientSecret));
  client.timeout = TIMEOUT_SECONDS;
  client[openid.customFetch] = (_url, init) => network.send(url, init);
  // `requirePrivate` has already limited plain HTTP to loopback.
  openid.allowInsecureRequests(client);
  try {
    const askedAt = Date.now();
    const parameters = { ...(scope && { scope }), ...(audience && { audience }) };
    const token = await openid.clientCredentialsGrant(client, parameters);
    const lifetimeMs = (token.expires_in ?? DEFAULT_LIFETIME_SECONDS) * 1000;
    return { value: token.access_token, renewAt: askedAt + lifetimeMs * USABLE_SHARE };
  } catch (error) {
    if (error instanceof openid.ResponseBodyError || error instanceof openid.WWWAuthenticateChallengeError) {
      const advice = 'Check the client id, secret and scope.';
      throw new A2aFailure('unauthenticated', `${url.host} gave no token (HTTP ${error.status}). ${advice}`);
    }
    const { kind, message } = asFailure(error);
    throw new A2aFailure(kind, `No token from ${url.host}. ${message}`, { unsent: true });
  }
}
