import type { ReactNode } from 'react';
import { useEffect, useRef, useState } from 'react';
import type { DecisionKind } from '../../shared/console/available-actions.ts';
import { availableAnswers, operationOffers } from '../../shared/console/available-actions.ts';
import type { Approval } from '../../shared/console/rows.ts';
import { ACTION_NAMES } from '../../shared/console/wording.ts';
import { OfferButtons } from '../actions/offer-buttons.tsx';
import { OfflineNote } from '../actions/offline-note.tsx';
import { useConsole, useSession, useSource } from '../store/hooks.ts';
import { Failure, useAttempt } from '../ui/attempt.tsx';
import { Button } from '../ui/button.tsx';

/** Longer than a person takes to react, so a press that was meant for something else cannot land here. */
const ARMING_MS = 700;
const HOTKEYS: Record<DecisionKind, string> = { approve: 'a', reject: 'r', reply: 'e' };

function fieldLabel(answers: DecisionKind[]): string {
  if (!answers.includes('reject')) return answers.includes('reply') ? 'Your reply' : 'Note (optional)';
  return answers.includes('reply')
    ? 'Reason (required to reject), or your reply'
    : 'Reason (required to reject)';
}

/** Mounted anew for each request and each digest, which also disarms it. */
export function DecisionForm({ approval }: { approval: Approval }): ReactNode {
  const session = useSession();
  const source = useSource(approval.sourceId);
  const operation = useConsole((state) => state.operations.get(approval.operationId));
  const attempt = useAttempt();
  const field = useRef<HTMLTextAreaElement>(null);
  const [formId] = useState(() => crypto.randomUUID());
  const [armed, setArmed] = useState(false);
  /** The answer that is waiting for its text. */
  const [intent, setIntent] = useState<DecisionKind | null>(null);
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS);
    return () => clearTimeout(timer);
  }, []);

  function decide(kind: DecisionKind): void {
    const text = field.current?.value.trim() ?? '';
    if (kind !== 'approve' && text === '') {
      setIntent(kind);
      field.current?.focus();
      return;
    }
    attempt.run(() =>
      session.act(`${formId}-${kind}`, { kind, requestId: approval.id, digest: approval.digest, text }),
    );
  }

  const answers = availableAnswers(approval, source);
  const stops = operation ? operationOffers(operation, source).filter((offer) => offer.kind === 'stop') : [];
  return (
    <div className="stack loose">
      {answers.length === 0 ? (
        <p className="callout tone-quiet">This source does not take an answer to this request from you.</p>
      ) : (
        <label className="stack">
          <span className="label">{fieldLabel(answers)}</span>
          <textarea
            ref={field}
            className="input"
            rows={2}
            maxLength={4000}
            onKeyDown={(event) => {
              if (event.key === 'Escape') event.currentTarget.blur();
              if (intent && event.key === 'Enter' && (event.ctrlKey || event.metaKey)) decide(intent);
            }}
          />
        </label>
      )}
      <div className="row wrap">
        {answers.map((answer) => (
          <Button
            key={answer}
            look={answer === 'approve' ? 'go' : undefined}
            hotkey={HOTKEYS[answer]}
            disabled={!armed || attempt.busy}
            onPress={() => decide(answer)}
          >
            {ACTION_NAMES[answer]}
          </Button>
        ))}
        <span className="grow" />
        <OfferButtons
          prominent
          offers={stops}
          names={{ stop: 'Stop operation' }}
          operationId={approval.operationId}
          subject={operation?.title ?? ''}
        />
      </div>
      {intent && (
        <p role="status">
          Type {intent === 'reject' ? 'a reason' : 'your reply'}, then press <kbd>Ctrl Enter</kbd> to {intent}
          .
        </p>
      )}
      <Failure attempt={attempt} />
      <OfflineNote sourceId={approval.sourceId}>
        Your decision is saved on this device and is sent when the source is back, only if this exact request
        is still open.
      </OfflineNote>
    </div>
  );
}
