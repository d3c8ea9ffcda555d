import { clsx } from 'clsx';
import type { ComponentProps, ReactNode } from 'react';
import { useConsole } from '../store/hooks.ts';
import { useCommand } from './command.ts';

interface Props extends Omit<ComponentProps<'button'>, 'onClick' | 'className'> {
  look?: 'go' | 'halt' | 'primary' | 'plain';
  compact?: boolean;
  /** Its name in the palette. A button with a hotkey is listed there under its own text by default. */
  command?: string;
  hotkey?: string;
  onPress?: () => void;
}

export function Button({ look, compact, command, hotkey, onPress, children, ...rest }: Props): ReactNode {
  const text = typeof children === 'string' ? children : undefined;
  const name = command ?? (hotkey && (rest['aria-label'] ?? text ?? hotkey));
  useCommand(name ? { name, key: hotkey, disabled: rest.disabled, run: () => onPress?.() } : undefined);
  const key = useConsole((state) => (state.preferences.singleKeys ? hotkey : undefined));
  return (
    <button
      type="button"
      className={clsx('button', look, { compact })}
      aria-keyshortcuts={key}
      title={rest['aria-label']}
      onClick={onPress}
      {...rest}
    >
      {children}
      {key && !rest['aria-label'] && <kbd aria-hidden>{key.toUpperCase()}</kbd>}
    </button>
  );
}
