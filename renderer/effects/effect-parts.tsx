import type { ReactNode } from 'react';
import { effectOffers } from '../../shared/console/available-actions.ts';
import type { Effect } from '../../shared/console/rows.ts';
import { OfferButtons } from '../actions/offer-buttons.tsx';
import { useConsole, useSource } from '../store/hooks.ts';

/** What an effect's state rests on, or nothing. */
export function effectNote({ reconciliation, detail }: Effect): string {
  return reconciliation ? `${reconciliation.by}: “${reconciliation.reason}”` : (detail ?? '');
}

export function EffectButtons({ effect, underStop }: { effect: Effect; underStop: boolean }): ReactNode {
  const operation = useConsole((state) => state.operations.get(effect.operationId));
  const offers = effectOffers(effect, underStop, useSource(effect.sourceId), operation);
  return <OfferButtons offers={offers} operationId={effect.operationId} subject={effect.action} />;
}
