import { createHmac, createPrivateKey, createPublicKey, hkdfSync, timingSafeEqual } from 'node:crypto';
import type { KeyObject } from 'node:crypto';
import { compactDecrypt, CompactEncrypt, SignJWT } from 'jose';
import { digestOf } from '../audit/chain.ts';

export type TokenKind = 'user' | 'agent' | 'grant' | 'run' | 'ticket' | 'push';

// The PKCS #8 header that turns 32 bytes into an Ed25519 private key.
const ED25519_HEADER = Buffer.from('302e020100300506032b657004220420', 'hex');

/**
 * Everything that is derived from the authority's one secret. A token is its subject and a MAC, so none is
 * stored, and a replayed request gets the same one back.
 */
export class Keys {
  readonly publicKey: Record<string, string> & { kid: string };
  readonly #tokenKey: Buffer;
  readonly #sealingKey: Buffer;
  readonly #signingKey: KeyObject;

  constructor(secret: string) {
    const derive = (use: string): Buffer => Buffer.from(hkdfSync('sha256', secret, 'belay', use, 32));
    this.#tokenKey = derive('tokens');
    this.#sealingKey = derive('sealing');
    const key = Buffer.concat([ED25519_HEADER, derive('signing')]);
    this.#signingKey = createPrivateKey({ key, format: 'der', type: 'pkcs8' });
    const jwk = createPublicKey(this.#signingKey).export({ format: 'jwk' }) as Record<string, string>;
    this.publicKey = { ...jwk, kid: Buffer.from(digestOf(jwk), 'hex').toString('base64url') };
  }

  mac(text: string): string {
    return createHmac('sha256', this.#tokenKey).update(text).digest('base64url');
  }

  mint(kind: TokenKind, subject: string): string {
    const named = `bly_${kind}_${subject}`;
    return `${named}~${this.mac(named)}`;
  }

  /** The subject of a token that this authority minted as that kind. */
  subjectOf(kind: TokenKind, token: string): string | undefined {
    const prefix = `bly_${kind}_`;
    if (!token.startsWith(prefix)) return undefined;
    const subject = token.slice(prefix.length, token.lastIndexOf('~'));
    const given = Buffer.from(token);
    const expected = Buffer.from(this.mint(kind, subject));
    return given.length === expected.length && timingSafeEqual(given, expected) ? subject : undefined;
  }

  sign(type: string, claims: object): Promise<string> {
    const header = { alg: 'Ed25519', typ: type, kid: this.publicKey.kid };
    return new SignJWT({ ...claims }).setProtectedHeader(header).sign(this.#signingKey);
  }

  seal(secret: string): Promise<string> {
    const header = { alg: 'dir', enc: 'A256GCM' };
    return new CompactEncrypt(Buffer.from(secret)).setProtectedHeader(header).encrypt(this.#sealingKey);
  }

  async unseal(sealed: string): Promise<string> {
    const { plaintext } = await compactDecrypt(sealed, this.#sealingKey);
    return Buffer.from(plaintext).toString();
  }
}
