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
