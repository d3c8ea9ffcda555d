import type { ReactNode } from 'react';
import { useState } from 'react';
import type { ActionInput } from '../../shared/console/actions.ts';
import type { Offer } from '../../shared/console/available-actions.ts';
import { ACTION_NAMES } from '../../shared/console/wording.ts';
import { useConsole, useSession, useTree } from '../store/hooks.ts';
import type { Prompt } from '../store/session.ts';
import { Arguments } from '../ui/arguments.tsx';
import { Field, FormDialog } from '../ui/dialog.tsx';
import { Section } from '../ui/section.tsx';
import { Block, Inline } from '../ui/text.tsx';
import { OfflineNote } from './offline-note.tsx';
import { StopDialog } from './stop-dialog.tsx';

type SimpleKind = Exclude<Offer['kind'], 'stop'>;

const CONSEQUENCES: Record<SimpleKind, string> = {
  hold: 'New work at and below this task is refused until you release the hold. Work that is running carries on.',
  release: 'New work at and below this task can start again, unless another hold covers it.',
  attest:
    'You state, in your own name, that this task’s work has ended. It will read as attested, never as confirmed.',
  quarantine:
    'This disables the agent’s key and permanently stops everything that it holds, in every operation.',
  block: 'This side effect will never run. The rest of the operation carries on.',
  resolve:
    'Nobody reported how this side effect ended. Check the system that it acted on, and record what you found.',
  accept: 'You record, in your own name, that this side effect happened and may stand.',
  compensate:
    'This opens a linked operation that runs the compensation below. The side effect stays listed as done.',
};

function actionOf(offer: Offer, field: (name: string) => string): ActionInput {
  const reason = field('reason');
  switch (offer.kind) {
    case 'attest':
      return { kind: 'attest', nodeId: offer.nodeId, reason, credentials: field('credentials') !== '' };
    case 'quarantine':
      return { ...offer, reason, since: field('since') ? new Date(field('since')).getTime() : undefined };
    case 'resolve':
      return {
        kind: 'resolve',
        effectId: offer.effectId,
        reason,
        outcome: field('outcome') === 'done' ? 'done' : 'failed',
      };
    default:
      return { ...offer, reason } as ActionInput;
  }
}

function EffectPreview({ effectId, undoing }: { effectId: string; undoing: boolean }): ReactNode {
  const listed = useConsole((state) => state.effects.get(effectId));
  const effect = useTree()?.effects.get(effectId) ?? listed;
  const shown = undoing ? effect?.compensation : effect;
  if (!shown) return null;
  return (
    <Section title={undoing ? 'Exactly what will run' : 'The side effect'}>
      <Block className="mono" text={`${shown.action} by ${shown.agent}, under ${shown.scope}`} />
      <Arguments value={shown.args} />
    </Section>
  );
}

function ExtraFields({ kind }: { kind: SimpleKind }): ReactNode {
  if (kind === 'attest') {
    return (
      <label className="choice">
        <input type="checkbox" name="credentials" />
        Its credentials can no longer be used either
      </label>
    );
  }
  if (kind === 'quarantine') {
    return (
      <Field
        label="Compromised since"
        name="since"
        type="datetime-local"
        hint="From then on, its own reports confirm nothing. Leave it empty for now."
      />
    );
  }
  return (
    kind === 'resolve' && (
      <div role="radiogroup" aria-label="Outcome">
        <label className="choice">
          <input type="radio" name="outcome" value="done" required />
          It happened
        </label>
        <label className="choice">
          <input type="radio" name="outcome" value="failed" />
          It did not happen
        </label>
      </div>
    )
  );
}

function ReasonDialog({ prompt, kind }: { prompt: Prompt; kind: SimpleKind }): ReactNode {
  const session = useSession();
  const [actionId] = useState(() => crypto.randomUUID());
  const sourceId = useConsole((state) => state.operations.get(prompt.operationId)?.sourceId);
  const { offer, subject } = prompt;
  return (
    <FormDialog
      title={
        <>
          {ACTION_NAMES[kind]} “<Inline text={offer.kind === 'quarantine' ? offer.agent : subject} />”
        </>
      }
      confirm={ACTION_NAMES[kind]}
      look={kind === 'quarantine' ? 'halt' : 'primary'}
      submit={(field) => session.act(actionId, actionOf(offer, field))}
      onClose={() => session.setPrompt(null)}
    >
      <p>{CONSEQUENCES[kind]}</p>
      {'effectId' in offer && <EffectPreview effectId={offer.effectId} undoing={kind === 'compensate'} />}
      <Field label="Reason, for the record" name="reason" required maxLength={4000} />
      <ExtraFields kind={kind} />
      <OfflineNote sourceId={sourceId}>
        This is saved on this device, and is not in force until it is sent.
      </OfflineNote>
    </FormDialog>
  );
}

/** Confirms the action that the person chose, on whichever screen. */
export function PromptDialog(): ReactNode {
  const prompt = useConsole((state) => state.prompt);
  if (!prompt) return null;
  const { offer } = prompt;
  return offer.kind === 'stop' ? (
    <StopDialog prompt={prompt} nodeId={offer.nodeId} />
  ) : (
    <ReasonDialog prompt={prompt} kind={offer.kind} />
  );
}
