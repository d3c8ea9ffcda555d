import { addCounts, noCounts } from '../record/counts.ts';
import { containmentOf, verdictOf } from '../record/verdict.ts';
import type { Counts, Exposure, Operation } from './rows.ts';

export function sumCounts(parts: Counts[]): Counts {
  return parts.reduce((sum, counts) => addCounts(sum, counts), noCounts());
}

/** The stopped tasks that plain servers report in an operation. The authority knows nothing of them. */
function reportedIn(operation: Operation | undefined): Counts {
  return operation?.verified
    ? addCounts({ ...operation.stopped }, operation.verified.stopped, -1)
    : noCounts();
}

/** An agent's verdict, which is not `contained` while a reported task in one of its operations is not. */
export function withReported(
  exposure: Exposure,
  operationOf: (id: string) => Operation | undefined,
): Exposure {
  const stopped = { ...exposure.stopped };
  const operations = exposure.operations.map((part) => {
    const reported = reportedIn(operationOf(part.id));
    const ended = part.verdict === 'contained' || part.verdict === 'reconciled';
    addCounts(stopped, reported);
    return ended && containmentOf(reported) === 'stopping' ? { ...part, verdict: 'stopping' as const } : part;
  });
  return { ...exposure, verdict: verdictOf(exposure.active, stopped, false), stopped, operations };
}
