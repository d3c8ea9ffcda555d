import type { ReactNode } from 'react';
import type { Offer } from '../../shared/console/available-actions.ts';
import { ACTION_NAMES } from '../../shared/console/wording.ts';
import { useSession } from '../store/hooks.ts';
import type { Prompt } from '../store/session.ts';
import { Button } from '../ui/button.tsx';

interface Props extends Omit<Prompt, 'offer'> {
  offers: Offer[];
  names?: Partial<Record<Offer['kind'], string>>;
  /** The main controls of a screen, where a stop is red. */
  prominent?: boolean;
}

export function OfferButtons({ offers, names, prominent, operationId, subject }: Props): ReactNode {
  const session = useSession();
  if (offers.length === 0) return null;
  return (
    <div className={prominent ? 'row fixed' : 'row wrap'}>
      {offers.map((offer) => (
        <Button
          key={offer.kind}
          compact={!prominent}
          look={prominent && offer.kind === 'stop' ? 'halt' : undefined}
          onPress={() => session.setPrompt({ offer, operationId, subject })}
        >
          {names?.[offer.kind] ?? ACTION_NAMES[offer.kind]}…
        </Button>
      ))}
    </div>
  );
}
