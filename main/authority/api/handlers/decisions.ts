import { calculateJwkThumbprint, compactVerify } from 'jose';
import { DECISION_TYPE, signedDecision } from '../../../../shared/protocol/decisions.ts';
import { parseExactJson } from '../../../../shared/protocol/exact-json.ts';
import { decide } from '../../../../shared/record/decide/requests.ts';
import { Refusal } from '../../../../shared/record/refusal.ts';
import { find } from '../../../../shared/record/state.ts';
import type { Device, People } from '../../people/people.ts';
import { hasRole } from '../../people/roles.ts';
import type { Handlers } from '../handler.ts';
import { validate } from '../validate.ts';

/** Decisions, and the device keys that sign them. */
export const decisionHandlers: Handlers<'decide' | 'enrolDevice' | 'listDevices' | 'revokeDevice'> = {
  async decide({ ledger, authorityId }, { body: { signed }, retry }) {
    const { deviceId, payload } = await verify(ledger.directory.people, signed);
    const { aud, request: id, text, data, ...said } = validate(signedDecision, parseExactJson(payload));
    if (aud !== authorityId) throw new Refusal('mismatch', 'This decision was made for another authority.');
    return ledger.write({
      needs: [id],
      retry,
      run(transaction) {
        transaction.directory.requireReviewed();
        const { people } = transaction.directory;
        const user = people.user(usableDevice(people, deviceId).user);
        if (!user || !hasRole(user, 'approver'))
          throw new Refusal('forbidden', 'The signer is no longer an approver.');
        // Someone else may carry the decision, and the provider vouches for the signer only while they are signed in.
        if (user.subject !== null && people.liveTokens(transaction.now, user.name).length === 0)
          throw new Refusal('forbidden', `${user.name} must sign in again before this decision counts.`);
        const operation = transaction.operation(id);
        const request = find(operation.requests, id);
        const ruling = { ...said, by: user.name, groups: user.groups, device: deviceId };
        transaction.append(
          request,
          decide(operation, request, { ...ruling, content: { text, data, signature: signed } }),
        );
        return { by: user.name, settled: request.decision !== null };
      },
    });
  },

  async enrolDevice({ ledger }, { body, caller, retry }) {
    const id = await calculateJwkThumbprint(body.publicKey);
    return ledger.write({
      needs: [],
      retry,
      run(transaction) {
        const { people } = transaction.directory;
        if (!people.devices.has(id))
          transaction.appendToDirectory({ type: 'device-enrolled', id, ...body, by: caller.name });
        else if (usableDevice(people, id).user !== caller.name) {
          throw new Refusal('conflict', 'This key is enrolled for someone else.');
        }
        return { id };
      },
    });
  },

  listDevices: ({ ledger }, { caller }) =>
    ledger.look(() =>
      [...ledger.directory.people.devices.values()]
        .filter(({ user }) => user === caller.name || caller.role === 'admin')
        .map(({ publicKey: _publicKey, ...device }) => device),
    ),

  revokeDevice: ({ ledger }, { id, body, caller, retry }) =>
    ledger.write({
      needs: [],
      urgent: true,
      retry,
      run(transaction) {
        const { user, revoked } = find(transaction.directory.people.devices, id);
        if (user !== caller.name && caller.role !== 'admin')
          throw new Refusal('forbidden', 'Only its owner or an admin can revoke a device.');
        if (!revoked)
          transaction.appendToDirectory({ type: 'device-revoked', id, by: caller.name, reason: body.reason });
        return {};
      },
    }),
};

function usableDevice(people: People, id: string): Device {
  const device = people.devices.get(id);
  if (!device) throw new Refusal('device_unknown', 'The key that signed this decision is not enrolled.');
  if (device.revoked) {
    throw new Refusal(
      'device_revoked',
      `${device.revoked.by} revoked this device's key: ${device.revoked.reason}`,
    );
  }
  return device;
}

async function verify(people: People, signed: string): Promise<{ deviceId: string; payload: string }> {
  try {
    const { payload, protectedHeader } = await compactVerify(
      signed,
      ({ kid = '' }) => usableDevice(people, kid).publicKey,
      { algorithms: ['Ed25519'] },
    );
    if (protectedHeader.typ !== DECISION_TYPE) throw new Error(`its typ is not ${DECISION_TYPE}`);
    return { deviceId: protectedHeader.kid ?? '', payload: Buffer.from(payload).toString() };
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal('invalid_request', `This is not a signed decision: ${(error as Error).message}.`, {
      field: 'signed',
    });
  }
}
