import { hostname } from 'node:os';
import type { Source } from '../../../../shared/console/rows.ts';
import { thumbprintOf } from '../../../audit/pins.ts';
import { publicKeyOf } from '../../../client/device-key.ts';
import type { Access } from './access.ts';
import { refusedAs } from './access.ts';

export function deviceIdOf(deviceKey: string): string {
  return thumbprintOf(publicKeyOf(deviceKey));
}

/** Harmless to repeat. A revoked key stays revoked. */
export async function enrol(
  access: Access,
  deviceKey: string,
  signal?: AbortSignal,
): Promise<NonNullable<Source['device']>> {
  const device = { name: hostname() || 'A console', publicKey: publicKeyOf(deviceKey) };
  try {
    const { id } = await access.client.call('enrolDevice', device, { bearer: access.bearer, signal });
    return { id, revoked: false };
  } catch (error) {
    if (!refusedAs(error, 'device_revoked')) throw error;
    return { id: deviceIdOf(deviceKey), revoked: true };
  }
}
