import type { ReactNode } from 'react';
import { typedJson } from '../../shared/console/reply-form.ts';
import type { Json } from '../../shared/console/rows.ts';
import { safeJson } from '../../shared/console/untrusted-text.ts';
import { Field, FormDialog, Labelled } from '../ui/dialog.tsx';

const LONGEST_EDITED = 20_000;

interface Props {
  args: Json | undefined;
  send: (text: string, data?: Json) => Promise<void>;
  onClose: () => void;
}

/** Indented, with hidden characters as escapes that read back as they were. */
function editable(args: Json): string {
  return JSON.stringify(args, null, 2).replace(/"(?:[^"\\]|\\.)*"/g, (text) => safeJson(JSON.parse(text)));
}

export function ReviseDialog({ args, send, onClose }: Props): ReactNode {
  const original = args !== undefined && JSON.stringify(args).length <= LONGEST_EDITED ? editable(args) : '';
  async function submit(text: string, edited: string): Promise<void> {
    const suggested = edited !== '' && edited.replaceAll('\r\n', '\n') !== original;
    await send(text, suggested ? typedJson(edited, 'Suggested arguments') : undefined);
  }
  return (
    <FormDialog
      title="Ask for changes"
      confirm="Ask for changes"
      submit={(field) => submit(field('text'), field('args'))}
      onClose={onClose}
    >
      <p>This action will not run. The agent is told what you want, and must ask again as a new request.</p>
      <Field label="What should change" name="text" required maxLength={4000} />
      <Labelled label="Suggested arguments, as JSON (optional)">
        <textarea className="input mono" name="args" rows={9} spellCheck={false} defaultValue={original} />
      </Labelled>
    </FormDialog>
  );
}
