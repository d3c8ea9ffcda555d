import type { ReactNode } from 'react';
import { useRef, useState } from 'react';
import type { DecisionKind } from '../../shared/console/available-actions.ts';
import { operationOffers } from '../../shared/console/available-actions.ts';
import { answersFor, obstacle } from '../../shared/console/quorum.ts';
import type { Approval, Json } from '../../shared/console/rows.ts';
import { ACTION_NAMES } from '../../shared/console/wording.ts';
import { OfferButtons } from '../actions/offer-buttons.tsx';
import { OfflineNote } from '../actions/offline-note.tsx';
import { Remedy } from '../sources/remedy.tsx';
import { clockOf, useConsole, useSession, useSource } from '../store/hooks.ts';
import { Failure, useAttempt } from '../ui/attempt.tsx';
import { Button } from '../ui/button.tsx';
import { useCommand } from '../ui/command.ts';
import { Labelled } from '../ui/dialog.tsx';
import { Inline } from '../ui/text.tsx';
import { leavesOnEscape, useArmed } from './keys.ts';
import { ReplyForm } from './reply-form.tsx';
import { ReviseDialog } from './revise-dialog.tsx';

const HOTKEYS: Record<DecisionKind, string> = { approve: 'a', reject: 'r', reply: 'e', revise: 'c' };

function fieldLabel(answers: DecisionKind[]): string {
  if (!answers.includes('reject')) return answers.includes('reply') ? 'Your reply' : 'Note (optional)';
  return answers.includes('reply')
    ? 'Reason (required to reject), or your reply'
    : 'Reason (required to reject)';
}

/** What stands between this person and a decision that counts, and the way past it. */
function Hindrance({ approval }: { approval: Approval }): ReactNode {
  const source = useSource(approval.sourceId);
  const late = useConsole((state) => (approval.deadline ?? Infinity) <= clockOf(state, approval.sourceId));
  const why =
    obstacle(approval, source)?.why ??
    ((late && 'Its deadline has passed, so a decision is unlikely to count.') ||
      (source?.health === 'signed-out' && 'You are signed out. A decision waits on this device.'));
  return (
    why && (
      <div className="callout tone-warn row">
        <p className="grow">
          <Inline text={why} />
        </p>
        <Remedy source={source} />
      </div>
    )
  );
}

function StopButton({ approval: { sourceId, operationId } }: { approval: Approval }): ReactNode {
  const source = useSource(sourceId);
  const operation = useConsole((state) => state.operations.get(operationId));
  return (
    operation && (
      <OfferButtons
        prominent
        offers={operationOffers(operation, source).filter((offer) => offer.kind === 'stop')}
        names={{ stop: 'Stop operation' }}
        operationId={operationId}
        subject={operation.title}
      />
    )
  );
}

/** Mounted anew for each request and each digest, which also disarms it. */
export function DecisionForm({ approval }: { approval: Approval }): ReactNode {
  const session = useSession();
  const source = useSource(approval.sourceId);
  const attempt = useAttempt();
  const armed = useArmed();
  const field = useRef<HTMLTextAreaElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const [formId] = useState(() => crypto.randomUUID());
  /** The answer that is waiting for its text. */
  const [intent, setIntent] = useState<DecisionKind | null>(null);
  const all = answersFor(approval, source);
  const schema = all.includes('reply') ? approval.schema : undefined;
  const answers = all.filter((kind) => kind !== 'reply' || schema === undefined);
  const focusForm = (): void => form.current?.querySelector<HTMLElement>('.input')?.focus();
  useCommand(
    schema === undefined ? undefined : { name: 'Fill in the form', key: HOTKEYS.reply, run: focusForm },
  );

  function send(kind: DecisionKind, text: string, data?: Json): Promise<void> {
    const about = { requestId: approval.id, digest: approval.digest };
    return session.act(`${formId}-${kind}`, { kind, ...about, text, ...(data !== undefined && { data }) });
  }

  function decide(kind: DecisionKind): void {
    const text = field.current?.value.trim() ?? '';
    if (kind === 'revise') return setIntent(kind);
    if (kind === 'approve' || text !== '') return attempt.run(() => send(kind, text));
    setIntent(kind);
    field.current?.focus();
  }

  return (
    <div className="stack loose">
      <Hindrance approval={approval} />
      {schema !== undefined && (
        <ReplyForm ref={form} schema={schema} disabled={!armed} send={(data) => send('reply', '', data)} />
      )}
      {answers.length > 0 && (
        <Labelled label={fieldLabel(answers)}>
          <textarea
            ref={field}
            className="input"
            rows={2}
            maxLength={4000}
            onKeyDown={(event) => {
              leavesOnEscape(event);
              if (intent && event.key === 'Enter' && (event.ctrlKey || event.metaKey)) decide(intent);
            }}
          />
        </Labelled>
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
            {answer === 'revise' ? `${ACTION_NAMES[answer]}…` : ACTION_NAMES[answer]}
          </Button>
        ))}
        <span className="grow" />
        <StopButton approval={approval} />
      </div>
      {intent === 'revise' && (
        <ReviseDialog
          args={approval.proposal?.args}
          send={(text, data) => send('revise', text, data)}
          onClose={() => setIntent(null)}
        />
      )}
      {intent && intent !== 'revise' && (
        <p role="status">
          Type {intent === 'reject' ? 'a reason' : 'your reply'}, then press <kbd>Ctrl Enter</kbd> to {intent}
          .
        </p>
      )}
      <Failure attempt={attempt} />
      {all.length > 0 && source?.health !== 'signed-out' && (
        <OfflineNote sourceId={approval.sourceId}>
          Your decision is saved on this device and is sent when the source is back, only if this exact
          request is still open.
        </OfflineNote>
      )}
    </div>
  );
}
