/** How many entries an operation logged when. The spans widen as it ages, so that their number has a bound. */
export interface Activity {
  spanMs: number;
  /** By the start of each span that had any. */
  counts: Map<number, number>;
}

const MOST_SPANS = 4000;

export function noActivity(spanMs = 1000): Activity {
  return { spanMs, counts: new Map() };
}

export function countEntries(activity: Activity, at: number, entries = 1): void {
  const { spanMs, counts } = activity;
  const start = at - (at % spanMs);
  counts.set(start, (counts.get(start) ?? 0) + entries);
  if (counts.size <= MOST_SPANS) return;
  Object.assign(activity, noActivity(spanMs * 2));
  for (const [earlier, count] of counts) countEntries(activity, earlier, count);
}

/** The entries in each of so many equal parts of a period. */
export function histogramOf({ spanMs, counts }: Activity, from: number, to: number, parts: number): number[] {
  const histogram = Array.from({ length: parts }, () => 0);
  for (const [start, count] of counts) {
    const share = (start + spanMs / 2 - from) / (to - from);
    const part = Math.max(0, Math.min(parts - 1, Math.floor(share * parts)));
    histogram[part] = (histogram[part] ?? 0) + count;
  }
  return histogram;
}
