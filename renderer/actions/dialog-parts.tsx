import type { ReactNode } from 'react';
import { Field } from '../ui/dialog.tsx';
import { Inline } from '../ui/text.tsx';

export const LONGEST_REASON = 4000;

export function titled(verb: string, subject: string): ReactNode {
  return (
    <>
      {verb} “<Inline text={subject} />”
    </>
  );
}

export function ReasonField(): ReactNode {
  return <Field label="Reason, for the record" name="reason" required maxLength={LONGEST_REASON} />;
}
