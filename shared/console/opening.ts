import type { Limits } from '../record/limits.ts';
import { DEFAULT_LIMITS, DEFAULT_TTL_SECONDS, MAX_LIMITS, MAX_TTL_SECONDS } from '../record/limits.ts';
import { scopeFault } from '../record/scope.ts';

const LIMIT_LABELS: [keyof Limits, string][] = [
  ['descendants', 'Descendants'],
  ['children', 'Children of a task'],
  ['depth', 'Depth'],
  ['concurrency', 'Running at once'],
  ['work', 'Work units'],
];

/** What a person can set when opening an operation. */
export const LIMIT_FIELDS = LIMIT_LABELS.map(([name, label]) => ({
  name,
  label,
  usual: DEFAULT_LIMITS[name],
  least: name === 'concurrency' ? 1 : 0,
  most: MAX_LIMITS[name],
}));

export const LIFETIME_MINUTES = { usual: DEFAULT_TTL_SECONDS / 60, most: MAX_TTL_SECONDS / 60 };

/** One scope on each line, as typed or pasted. */
export function parseScopes(text: string): string[] {
  const scopes = new Set(text.split('\n').map((line) => line.trim()));
  scopes.delete('');
  for (const scope of scopes) {
    const fault = scopeFault(scope);
    if (fault) throw new Error(`The scope “${scope.slice(0, 80)}” ${fault}.`);
  }
  return [...scopes];
}
