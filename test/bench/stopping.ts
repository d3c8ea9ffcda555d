import { waitFor } from './measuring.ts';

/** Stops, and waits until every node has confirmed. A repeated stop appends nothing, and gives the verdict. */
export function stopAndConfirm(authority, id: string) {
  return waitFor(async () => ['contained', 'reconciled'].includes((await authority.stop(id)).verdict), 3);
}
