import type { ReactNode } from 'react';
import { useState } from 'react';
import { availableAnswers } from '../../shared/console/available-actions.ts';
import type { Approval, Effect, OutboxRow } from '../../shared/console/rows.ts';
import { ACTION_NAMES, isUnsent, outboxWords, phrase } from '../../shared/console/wording.ts';
import { OutboxAdvice } from '../outbox/outbox-parts.tsx';
import { useConsole, useSource } from '../store/hooks.ts';
import { operationHref } from '../store/route.ts';
import { Arguments } from '../ui/arguments.tsx';
import { Button } from '../ui/button.tsx';
import { belowTitle } from '../ui/clip.ts';
import { Section } from '../ui/section.tsx';
import { Status } from '../ui/status.tsx';
import { Block, Inline, Line } from '../ui/text.tsx';
import { Time } from '../ui/time.tsx';
import { DecisionForm } from './decision-form.tsx';
import { headline, stands } from './queue.ts';
import { stepsOf } from './steps.ts';

interface Props {
  approval: Approval;
  decision: OutboxRow | undefined;
  onNext: (() => void) | undefined;
}

function Proposal({
  approval: { proposal, effectId },
  effect,
}: {
  approval: Approval;
  effect: Effect | undefined;
}): ReactNode {
  if (!proposal) return null;
  const undo = effect?.compensation;
  return (
    // Only an effect in the authority's record is bound to the approval. Anything else is the agent's claim.
    <Section
      title={
        effectId === undefined ? 'What the agent says it will run (not enforced)' : 'Exactly what will run'
      }
    >
      <dl className="sheet">
        <div>
          <dt>Action</dt>
          <dd>
            <Block className="mono" text={proposal.action} />
          </dd>
        </div>
        {proposal.scope && (
          <div>
            <dt>Scope</dt>
            <dd>
              <Block className="mono" text={proposal.scope} />
            </dd>
          </div>
        )}
        {effect && (
          <div>
            <dt>Can be undone</dt>
            <dd>
              {undo ? (
                <Block className="mono" text={undo.action} />
              ) : (
                <Status words={phrase('No compensation is declared', 'bad')} />
              )}
            </dd>
          </div>
        )}
      </dl>
      <h4 className="label">With these arguments</h4>
      <Arguments value={proposal.args} />
    </Section>
  );
}

function WillSend({ approval }: { approval: Approval }): ReactNode {
  const { willSend, sourceId } = approval;
  const known = availableAnswers(approval, useSource(sourceId)).filter(
    (answer) => willSend?.[answer] !== undefined,
  );
  if (known.length === 0) return null;
  return (
    <Section title="Exactly what will be sent">
      <dl className="sheet">
        {known.map((answer) => (
          <div key={answer}>
            <dt>{ACTION_NAMES[answer]}</dt>
            <dd>
              <Block className="mono" text={JSON.stringify(willSend?.[answer])} />
            </dd>
          </div>
        ))}
      </dl>
    </Section>
  );
}

function Progress({
  approval,
  decision,
  effect,
}: Omit<Props, 'onNext'> & { effect: Effect | undefined }): ReactNode {
  if (!approval.decision && !stands(decision)) {
    const why =
      approval.state === 'expired'
        ? 'Its deadline passed before anyone answered.'
        : 'It was answered elsewhere, or the task moved on or was stopped.';
    return (
      <p className="callout tone-quiet" role="status">
        This request is no longer open. {why}
      </p>
    );
  }
  return (
    <ol className="steps" aria-label="Progress of the decision">
      {stepsOf(approval, stands(decision) ? decision : undefined, effect).map(({ name, words, at, note }) => (
        <li key={name} className={`stack tight tone-${words.tone}`}>
          <span className="label">
            {name} {at !== undefined && <Time at={at} />}
          </span>
          <Status words={words} />
          {note && <Block className="muted small" text={note} />}
        </li>
      ))}
    </ol>
  );
}

export function RequestView({ approval, decision, onNext }: Props): ReactNode {
  const title = useConsole((state) => state.operations.get(approval.operationId)?.title);
  const effect = useConsole((state) =>
    approval.effectId === undefined ? undefined : state.effects.get(approval.effectId),
  );
  const [firstDigest] = useState(approval.digest);
  const open = approval.state === 'waiting' && !stands(decision);
  return (
    <article className="request-view stack loose" aria-label="Request">
      <header>
        <a className="muted request-chain" href={operationHref(approval.operationId, approval.nodeId)}>
          <Line text={[title ?? 'Operation', ...approval.chain].join(' › ')} />
        </a>
        <h2 className="request-title">
          <Inline text={headline(approval)} />
        </h2>
      </header>
      {approval.digest !== firstDigest && (
        <p className="callout tone-warn" role="alert">
          This request changed while you were looking. Read it again.
        </p>
      )}
      <div className="card stack tight">
        <h3 className="label">The agent says</h3>
        <Block text={belowTitle(approval.question) || '(nothing)'} />
      </div>
      <Proposal approval={approval} effect={effect} />
      {open && <WillSend approval={approval} />}
      {approval.needsAuthorization && open && (
        <p className="callout tone-warn">
          This task needs authorization. Give it where the agent says, never in a reply: others can read a
          task’s history.
        </p>
      )}
      {decision && !stands(decision) && (
        <div className={`callout tone-${outboxWords(decision).tone}`}>
          Your decision: <Status words={outboxWords(decision)} />
          <OutboxAdvice row={decision} />
        </div>
      )}
      {open ? (
        <DecisionForm key={`${approval.digest} ${decision?.id}`} approval={approval} />
      ) : (
        <>
          <Progress approval={approval} decision={decision} effect={effect} />
          {decision && isUnsent(decision) && (
            <p className="tone-warn toned">
              Saved on this device. It is sent only if this exact request is still open.
            </p>
          )}
          {onNext && (
            <div>
              <Button onPress={onNext}>
                Next request <kbd aria-hidden>J</kbd>
              </Button>
            </div>
          )}
        </>
      )}
    </article>
  );
}
