import { hostname } from 'node:os';
import type { Action } from '../../../../shared/console/actions.ts';
import type { AuthorityClient, CallOptions } from '../../../client/authority-client.ts';
import { AuthorityRefusal } from '../../../client/authority-client.ts';
import { publicKeyOf, signDecision } from '../../../client/device-key.ts';
import type { Outcome } from '../source.ts';

export type Decision = Extract<Action, { requestId: string }>;

export interface Signing {
  deviceKey: string;
  authorityId: string;
  decidedAt: number;
}

/** Signs and submits a decision, and enrols the device the first time. Every attempt signs the same bytes. */
export async function decide(
  client: AuthorityClient,
  decision: Decision,
  { deviceKey, authorityId, decidedAt }: Signing,
  options: CallOptions,
): Promise<Outcome> {
  const { requestId: request, kind: answer, digest, text } = decision;
  const signed = await signDecision(deviceKey, {
    aud: authorityId,
    request,
    digest,
    answer,
    text,
    decidedAt,
  });
  const submit = (): Promise<{ settled: boolean }> => client.call('decide', { signed }, options);
  const { settled } = await submit().catch(async (error: unknown) => {
    if (!(error instanceof AuthorityRefusal && error.problem.code === 'device_unknown')) throw error;
    const device = { name: hostname() || 'A console', publicKey: publicKeyOf(deviceKey) };
    await client.call('enrolDevice', device, { ...options, idempotencyKey: undefined });
    return submit();
  });
  return {
    state: 'delivered',
    detail: settled ? undefined : 'It is counted. The request needs more approvals.',
  };
}
