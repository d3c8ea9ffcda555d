/** As a `datetime-local` input writes it: local time, to the minute. */
export function localInput(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function timeOfInput(value: string | undefined): number | undefined {
  const at = new Date(value ?? '').getTime();
  return Number.isNaN(at) ? undefined : Math.max(0, at);
}
