import type { AccessRow } from '../../shared/protocol/rows.ts';
import { RECORD_PAGE } from '../../shared/protocol/fields.ts';
import type { Json } from '../../shared/record/facts.ts';
import type { AuthorityClient, CallOptions } from './authority-client.ts';

/** A whole log, up to the head that was signed with its first page. */
export async function readRecord(
  client: AuthorityClient,
  options: CallOptions,
): Promise<{ events: Json[]; head: string }> {
  const { events, length, head } = await client.call('record', { from: 0 }, options);
  while (events.length < length) {
    const page = await client.call('record', { from: events.length }, options);
    if (page.events.length === 0)
      throw new Error('The authority returned less of the record than it had signed.');
    events.push(...page.events.slice(0, length - events.length));
  }
  return { events, head };
}

/** An operation's whole access log. */
export async function readAccess(client: AuthorityClient, options: CallOptions): Promise<AccessRow[]> {
  const pages: AccessRow[][] = [];
  for (let page: AccessRow[] | undefined; !page || page.length >= RECORD_PAGE; pages.push(page))
    page = await client.call('access', { after: page?.at(-1)?.at }, options);
  return pages.flat();
}
