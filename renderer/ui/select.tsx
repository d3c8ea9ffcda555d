import type { ComponentProps, ReactNode } from 'react';
import { shortLine } from './clip.ts';

export type Option = readonly [value: string, label: string];

/** The labels may be others' text. */
export function Select({
  options,
  ...select
}: { options: readonly Option[] } & ComponentProps<'select'>): ReactNode {
  return (
    <select className="input" {...select}>
      {options.map(([value, label]) => (
        <option key={value} value={value}>
          {shortLine(label)}
        </option>
      ))}
    </select>
  );
}

export function optionsOf(names: Iterable<string>): Option[] {
  return [...new Set(names)].sort((one, other) => one.localeCompare(other)).map((name) => [name, name]);
}
