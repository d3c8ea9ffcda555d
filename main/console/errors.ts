export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // A host with several addresses fails with one error for each, and no message of its own.
  return error instanceof AggregateError && !error.message ? messageOf(error.errors[0]) : error.message;
}

/** For a failure in background work that no caller is waiting for. */
export function warn(error: unknown): void {
  process.emitWarning(messageOf(error), 'Belay');
}
