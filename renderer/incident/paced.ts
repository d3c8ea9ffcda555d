import { useState } from 'react';
import { useConsole } from '../store/hooks.ts';

/** Follows a value at most once a second, so that a busy operation does not keep its authority reading. */
export function usePaced(value: string): string {
  const [held, hold] = useState({ second: 0, value });
  const second = useConsole(({ now }) => (held.value === value ? held.second : Math.floor(now / 1000)));
  if (held.second !== second) hold({ second, value });
  return held.value;
}
