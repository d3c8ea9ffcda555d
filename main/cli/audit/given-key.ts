import { createPublicKey } from 'node:crypto';
import * as z from 'zod';
import { devicePublicKey as ed25519Key } from '../../../shared/protocol/decisions.ts';
import type { Trust } from '../../audit/verify-report.ts';
import { readText } from './read-text.ts';

const THUMBPRINT = /^[\w-]{43}$/;
const keyFile = z.union([
  z.object({ keys: z.array(ed25519Key).min(1) }),
  ed25519Key.transform((key) => ({ keys: [key] })),
]);

/** What `--key` names. */
export async function givenKey(option: string): Promise<Trust['given']> {
  const name = option.trim();
  if (THUMBPRINT.test(name)) return { thumbprint: name };
  const text = (await readText(name)).trim();
  if (THUMBPRINT.test(text)) return { thumbprint: text };
  try {
    const isPem = text.startsWith('-----');
    return keyFile.parse(isPem ? createPublicKey(text).export({ format: 'jwk' }) : JSON.parse(text));
  } catch (error) {
    throw new Error(
      `${name} is not an Ed25519 public key. Give the reply of the authority's /v1/keys, one JWK, a PEM file or a thumbprint.`,
      { cause: error },
    );
  }
}
