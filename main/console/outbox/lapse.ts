import type { OutboxRow } from '../../../shared/console/rows.ts';
import { plural } from '../../../shared/console/wording.ts';

export const HOUR_MS = 3600 * 1000;
/** A row that seems to come from further in the future was made under another setting of the clock. */
const CLOCK_SLACK_MS = 300_000;

/** Stops, rejections and requests for changes never lapse, and no stop supersedes them. */
export function grants({ kind }: Pick<OutboxRow, 'kind'>): boolean {
  return kind === 'approve' || kind === 'reply';
}

export function lapseWords({ createdAt, lapsesAt = createdAt }: OutboxRow): string {
  return `It was not sent within ${plural(Math.round((lapsesAt - createdAt) / HOUR_MS), 'hour')}.`;
}

/** On this device's clock, which is all there is for a plain server. */
export function whyLapsed(row: OutboxRow, now: number): string | undefined {
  if (now < row.createdAt - CLOCK_SLACK_MS)
    return 'The clock of this device was set back, so its age is unknown.';
  return now > (row.lapsesAt ?? Infinity) ? lapseWords(row) : undefined;
}
