import type { ReactNode, RefObject } from 'react';
import { useMemo, useState } from 'react';
import type { FormField } from '../../shared/console/reply-form.ts';
import { fieldsOf, replyOf } from '../../shared/console/reply-form.ts';
import type { Json } from '../../shared/console/rows.ts';
import { safeBlock } from '../../shared/console/untrusted-text.ts';
import { Failure, useAttempt } from '../ui/attempt.tsx';
import { Button } from '../ui/button.tsx';
import { shortLine } from '../ui/clip.ts';
import { Labelled } from '../ui/dialog.tsx';
import { Fold } from '../ui/fold.tsx';
import type { Option } from '../ui/select.tsx';
import { Select } from '../ui/select.tsx';
import { Block } from '../ui/text.tsx';
import { checkReply } from './check-reply.ts';
import { leavesOnEscape } from './keys.ts';

interface Props {
  schema: Json;
  ref: RefObject<HTMLFormElement | null>;
  disabled: boolean;
  send: (data: Json) => Promise<void>;
}

const ANYTHING = {};

function Input({ field }: { field: FormField }): ReactNode {
  const { kind, choices, initial, required } = field;
  // The agent's default is sent as it is shown, so it must hide nothing.
  const common = { name: 'value', defaultValue: safeBlock(initial), required };
  if (kind === 'json') return <textarea className="input mono" rows={3} spellCheck={false} {...common} />;
  if (kind !== 'choice')
    return (
      <input
        className="input"
        autoComplete="off"
        inputMode={kind === 'number' ? 'decimal' : 'text'}
        {...common}
      />
    );
  const options = choices.map(({ label }, index): Option => [String(index), label]);
  return <Select options={[['', 'Choose…'], ...options]} {...common} />;
}

function FieldRow({ field }: { field: FormField }): ReactNode {
  const notes = [field.kind === 'json' && 'as JSON', !field.required && 'optional'];
  return (
    <div className={`stack ${field.kind === 'json' ? 'whole-row' : ''}`}>
      <Labelled label={[shortLine(field.label), ...notes].filter(Boolean).join(', ')}>
        <Input field={field} />
      </Labelled>
      {field.description && <Block className="muted small" text={field.description} />}
    </div>
  );
}

/** A form from the agent's JSON Schema. */
export function ReplyForm({ schema, ref, disabled, send }: Props): ReactNode {
  const attempt = useAttempt();
  const [asJson, setAsJson] = useState(false);
  /** The schema could not check the reply, and the person has been told. */
  const [unchecked, setUnchecked] = useState(false);
  const fields = useMemo(() => fieldsOf(asJson ? ANYTHING : schema), [asJson, schema]);

  async function submit(texts: string[]): Promise<void> {
    const data = replyOf(fields, texts);
    const faults = unchecked ? [] : await checkReply(schema, data);
    if (faults === null) return setUnchecked(true);
    if (faults.length > 0) throw new Error(faults.join('\n'));
    // The form goes when its request changes, which can happen during the check.
    if (ref.current) await send(data);
  }

  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- it hears its fields' keys
    <form
      ref={ref}
      className="card stack loose reply-form"
      aria-label="The agent’s form"
      onKeyDown={(event) => {
        leavesOnEscape(event);
        if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
      }}
      onSubmit={(event) => {
        event.preventDefault();
        const texts = new FormData(event.currentTarget).getAll('value') as string[];
        if (!disabled) attempt.run(() => submit(texts));
      }}
    >
      <div key={String(asJson)} className="field-grid">
        {fields.map((field) => (
          <FieldRow key={field.member} field={field} />
        ))}
      </div>
      {fields.some(({ kind }) => kind === 'json') && (
        <Fold title="The agent’s schema">
          <Block className="mono" text={JSON.stringify(schema, null, 2)} />
        </Fold>
      )}
      {unchecked && (
        <p className="callout tone-warn" role="alert">
          The agent’s schema is broken, too slow or refers to another, so this reply could not be checked.
          Nothing has been sent.
        </p>
      )}
      <Failure attempt={attempt} />
      <div className="row">
        <Button type="submit" look="primary" disabled={disabled || attempt.busy}>
          {unchecked ? 'Send unchecked' : 'Send reply'}
        </Button>
        <span className="grow" />
        <Button look="plain" onPress={() => setAsJson(!asJson)}>
          {asJson ? 'Use the form' : 'Write JSON instead'}
        </Button>
      </div>
    </form>
  );
}
