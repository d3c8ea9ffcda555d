import type { Approval, OutboxRow } from '../../../../shared/console/rows.ts';
import { lapseWords } from '../../outbox/lapse.ts';
import { readSigned } from '../../outbox/signed.ts';
import type { Delivery, Outcome } from '../source.ts';

const CLOCK_SLACK_MS = 60_000;

type Signed = Delivery & { signed: string };

export function counted(by: string, settled: boolean): Outcome {
  return settled
    ? { state: 'delivered', learned: { by } }
    : {
        state: 'delivered',
        learned: { by, awaitsQuorum: true },
        detail: 'It is counted. The request needs more approvals.',
      };
}

/** `now` is the authority's. A time that cannot be true was read from a wrong clock: the request's is used. */
export function hasLapsed({ row: { lapsesAt, createdAt }, signed, approval }: Signed, now: number): boolean {
  if (lapsesAt === undefined) return false;
  const { decidedAt } = readSigned(signed);
  const askedAt = approval?.askedAt ?? 0;
  const since = decidedAt > now + CLOCK_SLACK_MS ? askedAt : Math.max(decidedAt, askedAt);
  return now - since > lapsesAt - createdAt;
}

/** A decision that is too old to send may have arrived earlier, or in a file. The request shows whether it did. */
export function fateOf(row: OutboxRow, signed: string, request: Approval | undefined): Outcome {
  if (!request)
    return { state: 'uncertain', detail: `${lapseWords(row)} An earlier attempt may have arrived.` };
  const { device, decidedAt } = readSigned(signed);
  const taken = [request.decision ?? [], request.approvals ?? []]
    .flat()
    .find((each) => each.device === device && each.decidedAt === decidedAt);
  return taken
    ? counted(taken.by, request.decision !== undefined)
    : { state: 'lapsed', detail: lapseWords(row) };
}
