import type { ReactNode } from 'react';
import { ago, clockTime, duration } from '../../shared/console/wording-time.ts';
import { clockOf, useConsole, usePast } from '../store/hooks.ts';

const FORMS = {
  clock: clockTime,
  ago,
  age: (at: number, now: number) => duration(now - at),
  until: (at: number, now: number) => (at > now ? `in ${duration(at - now)}` : ago(at, now)),
};

interface Props {
  at: number;
  as?: keyof typeof FORMS;
  /** The source whose clock gave the time, if not this device. */
  sourceId?: string;
}

function utcTime(utc: string, now: number): string {
  const [date = '', time = ''] = utc.split('T');
  return `${new Date(now).toJSON().startsWith(date) ? '' : `${date} `}${time.slice(0, 8)} UTC`;
}

/** Local time with UTC on hover, or UTC for those who prefer it. */
export function Time({ at, as = 'clock', sourceId }: Props): ReactNode {
  const past = usePast();
  // An agent can name a time that no date can hold.
  const utc = new Date(at).toJSON() as string | null;
  const text = useConsole((state) => {
    if (as !== 'clock') return FORMS[as](at, past?.at ?? clockOf(state, sourceId));
    return state.preferences.utc && utc !== null ? utcTime(utc, state.now) : clockTime(at, state.now);
  });
  return utc === null ? (
    'an invalid time'
  ) : (
    <time dateTime={utc} title={utc}>
      {text}
    </time>
  );
}
