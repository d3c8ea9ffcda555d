import { createHash, createPrivateKey, createPublicKey, sign } from 'node:crypto';

// The PKCS #8 header that turns 32 bytes into an Ed25519 private key.
const ED25519_HEADER = Buffer.from('302e020100300506032b657004220420', 'hex');

const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

/** A key that signs decisions. It follows from its name, so that a seed repeats. */
export class Device {
  /** Given at its enrolment. */
  id;
  #key;

  constructor(name) {
    const key = Buffer.concat([ED25519_HEADER, createHash('sha256').update(name).digest()]);
    this.#key = createPrivateKey({ key, format: 'der', type: 'pkcs8' });
    this.publicKey = createPublicKey(this.#key).export({ format: 'jwk' });
  }

  sign(decision, kid = this.id) {
    const signed = `${encode({ alg: 'Ed25519', typ: 'belay-decision+jwt', kid })}.${encode(decision)}`;
    return `${signed}.${sign(null, Buffer.from(signed), this.#key).toString('base64url')}`;
  }
}
