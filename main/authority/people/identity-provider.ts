import { createRemoteJWKSet, errors, jwtVerify } from 'jose';
import type { JWTPayload, JWTVerifyGetKey } from 'jose';
import * as oidc from 'openid-client';
import { person, ROLES } from '../../../shared/protocol/fields.ts';
import type { Role } from '../../../shared/protocol/fields.ts';
import { Refusal } from '../../../shared/record/refusal.ts';
import type { SignInConfig } from '../config.ts';
import { describeFailure } from '../credentials/issuer.ts';

const TIMEOUT_SECONDS = 10;
const FRESH_FOR_SECONDS = 300;
const CLOCK_TOLERANCE_SECONDS = 60;

/** What the provider says of a person, in Belay's terms. No role means that none of their groups has one. */
export interface Identity {
  name: string;
  subject: string;
  role: Role | undefined;
  groups: string[];
}

/** The OpenID provider whose ID tokens the authority believes. It is first called when someone signs in. */
export class IdentityProvider {
  readonly config: SignInConfig;
  #discovered: Promise<{ issuer: string; keys: JWTVerifyGetKey }> | undefined;

  constructor(config: SignInConfig) {
    this.config = config;
  }

  async identify(idToken: string): Promise<Identity> {
    const { nameClaim, groupsClaim, roles, groups, clientId } = this.config;
    const claims = await this.#verify(idToken);
    if ((claims.azp ?? clientId) !== clientId) refuse('it was issued to another client');
    const name = person.safeParse(claims[nameClaim]).data ?? refuse(`it has no ${nameClaim} claim`);
    if (nameClaim === 'email' && String(claims.email_verified) === 'false')
      refuse(`${name} is not a verified address`);
    const held = new Set([claims[groupsClaim], '*'].flat());
    const isIn = (theirs: string[] = []): boolean => theirs.some((group) => held.has(group));
    return {
      name,
      subject: `${claims.iss} ${claims.sub}`,
      role: ROLES.findLast((role) => isIn(roles[role])),
      groups: Object.keys(groups).filter((group) => isIn(groups[group])),
    };
  }

  async #verify(idToken: string): Promise<JWTPayload> {
    try {
      const { issuer, keys } = await (this.#discovered ??= this.#discover());
      const { payload } = await jwtVerify(idToken, keys, {
        issuer,
        audience: this.config.clientId,
        requiredClaims: ['sub', 'exp'],
        maxTokenAge: FRESH_FOR_SECONDS,
        clockTolerance: CLOCK_TOLERANCE_SECONDS,
      });
      return payload;
    } catch (error) {
      if (isTheTokensFault(error)) refuse(error.message);
      this.#discovered = undefined;
      throw new Refusal(
        'upstream_failed',
        `Cannot read the keys of ${this.config.issuer}: ${describeFailure(error)}.`,
      );
    }
  }

  async #discover(): Promise<{ issuer: string; keys: JWTVerifyGetKey }> {
    const url = new URL(this.config.issuer);
    const client = await oidc.discovery(url, this.config.clientId, {}, oidc.None(), {
      // The configuration admits plain HTTP only on loopback.
      execute: url.protocol === 'http:' ? [oidc.allowInsecureRequests] : [],
      timeout: TIMEOUT_SECONDS,
    });
    const { issuer, jwks_uri: keysAt = '' } = client.serverMetadata();
    if (url.protocol === 'https:' && !keysAt.startsWith('https:'))
      throw new Error('its jwks_uri is not https');
    return { issuer, keys: createRemoteJWKSet(new URL(keysAt)) };
  }
}

function isTheTokensFault(error: unknown): error is errors.JOSEError {
  return error instanceof errors.JOSEError && !/GENERIC|JWKS_(TIMEOUT|INVALID)/.test(error.code);
}

function refuse(cause: string): never {
  throw new Refusal('unauthenticated', `The ID token is not accepted: ${cause}.`);
}
