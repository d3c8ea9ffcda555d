import type { ReactNode } from 'react';
import { effectOffers } from '../../shared/console/available-actions.ts';
import type { Effect } from '../../shared/console/rows.ts';
import { OfferButtons } from '../actions/offer-buttons.tsx';
import { useSource } from '../store/hooks.ts';

/** What an effect's state rests on, or nothing. */
export function effectNote({ reconciliation, detail }: Effect): string {
  return reconciliation ? `${reconciliation.by}: “${reconciliation.reason}”` : (detail ?? '');
}

export function EffectButtons({ effect, underStop }: { effect: Effect; underStop: boolean }): ReactNode {
  const offers = effectOffers(effect, underStop, useSource(effect.sourceId));
  return <OfferButtons offers={offers} operationId={effect.operationId} subject={effect.action} />;
}
