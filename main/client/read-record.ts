import pLimit from 'p-limit';
import type { AccessRow } from '../../shared/protocol/rows.ts';
import { RECORD_PAGE } from '../../shared/protocol/fields.ts';
import type { Json } from '../../shared/record/facts.ts';
import type { AuthorityClient, CallOptions } from './authority-client.ts';

/** The authority reads one page while this side parses another. */
const PAGES_AT_ONCE = 3;

/** A whole log, up to the head that was signed with its first page. */
export async function readRecord(
  client: AuthorityClient,
  options: CallOptions,
): Promise<{ events: Json[]; head: string }> {
  const { events, length, head } = await client.call('record', { from: 0 }, options);
  const pages = Math.ceil(length / RECORD_PAGE);
  const starts = Array.from({ length: pages - 1 }, (_none, index) => (index + 1) * RECORD_PAGE);
  const limit = pLimit(PAGES_AT_ONCE);
  const rest = await limit
    .map(starts, async (from) => (await client.call('record', { from }, options)).events)
    .finally(() => limit.clearQueue());
  const all = events.concat(...rest).slice(0, length);
  if (all.length < length) throw new Error('The authority returned less of the record than it had signed.');
  return { events: all, head };
}

/** An operation's whole access log. */
export async function readAccess(client: AuthorityClient, options: CallOptions): Promise<AccessRow[]> {
  const pages: AccessRow[][] = [];
  for (let page: AccessRow[] | undefined; !page || page.length >= RECORD_PAGE; pages.push(page))
    page = await client.call('access', { after: page?.at(-1)?.at }, options);
  return pages.flat();
}
