import { createLocalJWKSet, jwtVerify } from 'jose';
import type { JSONWebKeySet } from 'jose';
import { digestOf, sha256 } from './chain.ts';
import type { Entry } from './chain.ts';
import { eachWithPauses } from './pause.ts';

export const HEAD_TYPE = 'belay-head+jwt';
export const RECEIPT_TYPE = 'belay-receipt+jwt';

/** What the authority signs of a record. */
export interface Head {
  operation: string;
  length: number;
  hash: string;
}

export interface VerifiedHead extends Head {
  keyId: string;
  signedAt: number;
}

export interface SignedRecord {
  events: Entry[];
  head: string;
}

/**
 * An entry arrives with its keys sorted, so plain JSON is nearly always its canonical form, and several times
 * quicker to write. It is not relied on where it has a null, which is also how it writes 1e999.
 */
function hasDigest(value: unknown, digest: string | undefined): boolean {
  const plain = JSON.stringify(value);
  return (!plain.includes('null') && sha256(plain) === digest) || digestOf(value) === digest;
}

/** Needs no network. Throws, naming the first entry that was changed, removed, moved or cut off. */
export async function verifyRecord(record: SignedRecord, keys: JSONWebKeySet): Promise<VerifiedHead> {
  const options = { typ: HEAD_TYPE, algorithms: ['Ed25519'] };
  const { payload: head, protectedHeader } = await jwtVerify<Head>(
    record.head,
    createLocalJWKSet(keys),
    options,
  ).catch((error: Error) => {
    throw new Error(`The signature over the record is not valid: ${error.message}.`, { cause: error });
  });
  let previous = '';
  await eachWithPauses(record.events, ({ hash, erasable, ...link }, seq) => {
    if (link.seq !== seq || link.previous !== previous || link.stream !== head.operation) {
      throw new Error(`Entry ${seq} is missing or out of place.`);
    }
    if (!hasDigest(link, hash)) throw new Error(`Entry ${seq} was changed.`);
    if (erasable !== undefined && !hasDigest(erasable, link.erasableDigest)) {
      throw new Error(`The arguments in entry ${seq} were changed.`);
    }
    previous = hash;
  });
  if (record.events.length !== head.length) {
    throw new Error(`The record has ${record.events.length} entries, and ${head.length} were signed.`);
  }
  if (previous !== head.hash) throw new Error('The entries are not the ones that were signed.');
  return {
    operation: head.operation,
    length: head.length,
    hash: head.hash,
    keyId: protectedHeader.kid ?? '',
    signedAt: (head.iat ?? 0) * 1000,
  };
}
