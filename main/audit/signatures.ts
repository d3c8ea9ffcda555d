import { createPublicKey } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { compactVerify } from 'jose';
import type { JWK } from 'jose';
import { DECISION_TYPE } from '../../shared/protocol/decisions.ts';
import { isErased } from './replay.ts';
import type { Replay } from './replay.ts';
import type { DecisionSignature, Receipt } from './report-file.ts';
import { RECEIPT_TYPE } from './verify-record.ts';

/** A receipt that has expired still shows what was authorised, so no time is checked. */
async function requireSigned(
  jws: string,
  key: JWK,
  typ: string,
  claims: object,
  what: string,
): Promise<void> {
  const verified = await compactVerify(jws, createPublicKey({ key, format: 'jwk' }), {
    algorithms: ['Ed25519'],
  }).catch(() => undefined);
  if (verified?.protectedHeader.typ !== typ) throw new Error(`${what} does not have a valid signature.`);
  const signed = JSON.parse(Buffer.from(verified.payload).toString()) as Record<string, unknown>;
  for (const [name, value] of Object.entries(claims)) {
    if (!isDeepStrictEqual(signed[name], value)) throw new Error(`${what} was signed with another ${name}.`);
  }
}

export async function verifyReceipts({ operation, steps }: Replay, key: JWK): Promise<Receipt[]> {
  const { id: sub, title, agent, scopes, limits } = operation.root;
  const receipts: Receipt[] = [];
  for (const { entry, event } of steps) {
    if (event.type !== 'opened' && event.type !== 'extended') continue;
    const { by, expiresAt } = event;
    const exp = Math.ceil(expiresAt / 1000);
    const claims = { sub, title, agent, scopes, limits, owner: operation.owner, by, exp };
    await requireSigned(event.receipt, key, RECEIPT_TYPE, claims, `The receipt in entry ${entry.seq}`);
    receipts.push({ at: entry.at, by, expiresAt, scopes, limits });
  }
  return receipts;
}

/** Shows that a device, and not only the authority, gave each answer to exactly that request. */
export async function verifyDecisions(
  { operation, steps }: Replay,
  deviceKeys: Map<string, JWK>,
): Promise<DecisionSignature[]> {
  const signatures: DecisionSignature[] = [];
  for (const { entry, event } of steps) {
    if (event.type !== 'answered' && event.type !== 'endorsed') continue;
    const { request, device, answer, decidedAt, content } = event;
    const key = deviceKeys.get(device);
    const state = isErased(entry) ? 'erased' : key ? 'verified' : 'no-key';
    if (key && state === 'verified') {
      const digest = operation.requests.get(request)?.digest;
      // The digest is blank where the request has been erased.
      const claims = {
        request,
        answer,
        decidedAt,
        text: content.text,
        data: content.data,
        ...(digest && { digest }),
      };
      await requireSigned(
        content.signature,
        key,
        DECISION_TYPE,
        claims,
        `The decision in entry ${entry.seq}`,
      );
    }
    signatures.push({ requestId: request, device, state });
  }
  return signatures;
}
