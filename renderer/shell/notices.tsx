import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { useEffect } from 'react';
import { isUnsent, outboxWords } from '../../shared/console/wording.ts';
import { OutboxAdvice, OutboxTitle } from '../outbox/outbox-parts.tsx';
import { useConsole, useSession } from '../store/hooks.ts';
import { Button } from '../ui/button.tsx';

import { Status } from '../ui/status.tsx';

const SHOWN_MS = 4000;
const MOST_SHOWN = 3;

/** What became of an action. One that did not take effect stays until it is dismissed. */
function Notice({ id }: { id: string }): ReactNode {
  const session = useSession();
  const row = useConsole((state) => state.outbox.get(id));
  const passing = !row || isUnsent(row) || row.state === 'delivered' || row.state === 'withdrawn';
  useEffect(() => {
    if (!passing) return undefined;
    const timer = setTimeout(() => session.dismiss(id), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [session, id, passing]);
  if (!row) return null;
  return (
    <div className="notice row">
      <div className="grow">
        <OutboxTitle row={row} />
        <Status words={outboxWords(row)} />
        {!passing && <OutboxAdvice row={row} />}
      </div>
      <Button look="plain" aria-label="Dismiss" onPress={() => session.dismiss(id)}>
        <X size={14} />
      </Button>
    </div>
  );
}

export function Notices(): ReactNode {
  const notices = useConsole((state) => state.notices);
  return (
    <div className="notices stack" role="log" aria-label="Notices">
      {notices.slice(-MOST_SHOWN).map((id) => (
        <Notice key={id} id={id} />
      ))}
    </div>
  );
}
