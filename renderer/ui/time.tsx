import type { ReactNode } from 'react';
import { ago, clockTime, duration } from '../../shared/console/wording-time.ts';
import { useConsole } from '../store/hooks.ts';

const FORMS = {
  clock: clockTime,
  ago,
  age: (at: number, now: number) => duration(now - at),
  until: (at: number, now: number) => (at > now ? `in ${duration(at - now)}` : ago(at, now)),
};

/** Local time, with UTC on hover. */
export function Time({ at, as = 'clock' }: { at: number; as?: keyof typeof FORMS }): ReactNode {
  const text = useConsole((state) => FORMS[as](at, state.now));
  // An agent can name a time that no date can hold.
  const utc = new Date(at).toJSON() as string | null;
  return utc === null ? (
    'an invalid time'
  ) : (
    <time dateTime={utc} title={utc}>
      {text}
    </time>
  );
}
