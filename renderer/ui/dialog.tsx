import * as Radix from '@radix-ui/react-dialog';
import type { ComponentProps, ReactNode } from 'react';
import { useState } from 'react';
import { Failure, useAttempt } from './attempt.tsx';
import { Button } from './button.tsx';

interface DialogProps {
  onClose: () => void;
  className?: string;
  children: ReactNode;
}

export const DialogTitle = Radix.Title;

export function Dialog({ onClose, className = 'dialog', children }: DialogProps): ReactNode {
  const [opener] = useState(document.activeElement);
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        {/* Radix's own overlay injects a style element, which the content security policy refuses. */}
        <div className="backdrop" />
        <Radix.Content
          className={className}
          aria-describedby={undefined}
          onInteractOutside={(event) => {
            // A stray click would lose what has been typed.
            if (document.querySelector('[role=dialog] form')) event.preventDefault();
          }}
          onOpenAutoFocus={(event) => {
            const field = document.querySelector<HTMLElement>('[role=dialog] .input');
            if (field) event.preventDefault();
            field?.focus();
          }}
          onCloseAutoFocus={() => {
            // What the dialog led to may have taken the focus already.
            if (document.activeElement === document.body && opener instanceof HTMLElement) opener.focus();
          }}
        >
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface FormProps extends DialogProps {
  title: ReactNode;
  confirm: string;
  look?: 'halt' | 'primary';
  /** A second way to submit the same form. */
  alternative?: string;
  /** It cannot be confirmed yet. */
  disabled?: boolean;
  submit: (field: (name: string) => string, alternativeChosen: boolean) => Promise<unknown>;
}

export function FormDialog({
  title,
  confirm,
  look = 'primary',
  alternative,
  disabled,
  submit,
  onClose,
  children,
}: FormProps): ReactNode {
  const attempt = useAttempt();
  return (
    <Dialog onClose={onClose}>
      <form
        className="stack loose"
        onSubmit={(event) => {
          event.preventDefault();
          const data = new FormData(event.currentTarget, event.nativeEvent.submitter);
          const field = (name: string): string => (data.get(name) as string | null)?.trim() ?? '';
          attempt.run(async () => {
            await submit(field, data.has('alternative'));
            onClose();
          });
        }}
      >
        <DialogTitle className="dialog-title">{title}</DialogTitle>
        {children}
        <Failure attempt={attempt} />
        <div className="row">
          <Button type="submit" look={look} disabled={attempt.busy || disabled}>
            {confirm}
          </Button>
          {alternative && (
            <Button type="submit" name="alternative" disabled={attempt.busy || disabled}>
              {alternative}
            </Button>
          )}
          <span className="grow" />
          <Button onPress={onClose}>Close</Button>
        </div>
      </form>
    </Dialog>
  );
}

interface LabelProps {
  label: string;
  hint?: string;
}

export function Labelled({ label, hint, children }: LabelProps & { children: ReactNode }): ReactNode {
  return (
    <label className="stack">
      <span className="label">{label}</span>
      {children}
      {hint && <span className="muted small">{hint}</span>}
    </label>
  );
}

export function Field({ label, hint, ...input }: LabelProps & ComponentProps<'input'>): ReactNode {
  return (
    <Labelled label={label} hint={hint}>
      <input
        className="input"
        autoComplete="off"
        pattern={input.required ? '.*\\S.*' : undefined}
        {...input}
      />
    </Labelled>
  );
}
