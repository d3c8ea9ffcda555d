import type { ComponentProps, ReactNode } from 'react';
import { useState } from 'react';
import { Button } from './button.tsx';

interface Props extends Omit<ComponentProps<typeof Button>, 'onPress'> {
  dialog: (close: () => void) => ReactNode;
}

/** A button, and the dialog that it opens. */
export function DialogButton({ dialog, ...button }: Props): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onPress={() => setOpen(true)} />
      {open && dialog(() => setOpen(false))}
    </>
  );
}
