/** The longest wait before the next try: doubling from `firstMs`. */
export function backoffCeilingMs(failures: number, firstMs: number, longestMs: number): number {
  return Math.min(longestMs, firstMs * 2 ** Math.max(0, failures - 1));
}

/** The wait before the next try, with jitter so that clients do not return together. */
export function backoffMs(failures: number, firstMs: number, longestMs: number): number {
  return backoffCeilingMs(failures, firstMs, longestMs) * (0.5 + Math.random() / 2);
}
