/** The wait before the next try: doubling from `firstMs`, with jitter so that clients do not return together. */
export function backoffMs(failures: number, firstMs: number, longestMs: number): number {
  const ceiling = Math.min(longestMs, firstMs * 2 ** Math.max(0, failures - 1));
  return ceiling * (0.5 + Math.random() / 2);
}
