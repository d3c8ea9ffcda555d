import { useState } from 'react';
import { useConsole } from '../store/hooks.ts';

/** Follows a value at most once a second, so that a busy operation does not keep its authority reading. */
export function usePaced(value: string): string {
  const second = useConsole((state) => Math.floor(state.now / 1000));
  const [held, hold] = useState({ second, value });
  if (held.value !== value && held.second !== second) hold({ second, value });
  return held.value;
}
