import type { RefusedAttempts, Times, Turn } from './report-file.ts';

export function isReopening(turn: Turn, index: number): boolean {
  return index > 0 && turn.verdict === 'stopping';
}

/** Containment that did not last does not count: the clock runs until the containment that stands. */
export function timesOf(turns: Turn[], refused: RefusedAttempts[]): Times {
  const last = turns.at(-1);
  return {
    stoppedAt: turns[0]?.at ?? null,
    firstRefusalAt: refused[0]?.at ?? null,
    containedAt: turns[turns.findLastIndex(({ verdict }) => verdict === 'stopping') + 1]?.at ?? null,
    reconciledAt: last?.verdict === 'reconciled' ? last.at : null,
    reopened: turns.filter(isReopening).length,
  };
}

/** From the first stop in any operation to the last containment in all of them. */
export function overallTimes(each: Times[], reconciled: boolean): Times {
  const stopped = each.filter(({ stoppedAt }) => stoppedAt !== null);
  const extreme = (name: keyof Times, pick: (one: number, other: number) => number): number | null => {
    const known = stopped.flatMap((times) => times[name] ?? []);
    return known.length > 0 ? known.reduce((one, other) => pick(one, other)) : null;
  };
  const contained = stopped.every(({ containedAt }) => containedAt !== null);
  const containedAt = contained ? extreme('containedAt', Math.max) : null;
  return {
    stoppedAt: extreme('stoppedAt', Math.min),
    firstRefusalAt: extreme('firstRefusalAt', Math.min),
    containedAt,
    reconciledAt: reconciled ? Math.max(extreme('reconciledAt', Math.max) ?? 0, containedAt ?? 0) : null,
    reopened: stopped.reduce((sum, { reopened }) => sum + reopened, 0),
  };
}
