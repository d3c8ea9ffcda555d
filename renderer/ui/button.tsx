import { clsx } from 'clsx';
import type { ComponentProps, ReactNode } from 'react';
import { useHotkey } from './hotkey.ts';

interface Props extends Omit<ComponentProps<'button'>, 'onClick' | 'className'> {
  look?: 'go' | 'halt' | 'primary' | 'plain';
  compact?: boolean;
  hotkey?: string;
  onPress?: () => void;
}

export function Button({ look, compact, hotkey, onPress, children, ...rest }: Props): ReactNode {
  useHotkey(rest.disabled ? undefined : hotkey, () => onPress?.());
  return (
    <button
      type="button"
      className={clsx('button', look, { compact })}
      aria-keyshortcuts={hotkey}
      onClick={onPress}
      {...rest}
    >
      {children}
      {hotkey && <kbd aria-hidden>{hotkey.toUpperCase()}</kbd>}
    </button>
  );
}
