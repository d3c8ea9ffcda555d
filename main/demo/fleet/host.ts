import { exchangeWithParent } from '../child.ts';
import { Crew } from './crew.ts';
import { launchFleet } from './fleet.ts';
import type { FleetPlan } from './fleet.ts';

export interface FleetSettings {
  authority: string;
  adminToken: string;
  plan: FleetPlan;
}

/** Once the fleet is in place, answers each message with the number of updates so far. */
export async function hostFleet(): Promise<void> {
  const { authority, adminToken, plan } = await exchangeWithParent<FleetSettings>('loaded');
  const { ids, churn } = await launchFleet(new Crew(authority, adminToken), plan);
  process.on('message', () => process.send?.(churn.updates));
  process.send?.(ids);
}
