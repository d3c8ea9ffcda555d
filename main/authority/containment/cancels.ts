import { backoffCeilingMs } from '../../../shared/protocol/backoff.ts';
import { reportCancellation } from '../../../shared/record/decide/work.ts';
import type { Node, Operation } from '../../../shared/record/state.ts';
import type { Services } from '../services.ts';
import type { Chores } from './chores.ts';

/** How long a connected guard has to acknowledge before its A2A endpoint is tried too. */
const ACKNOWLEDGE_WITHIN_MS = 2000;
const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 300_000;
const CANCEL_TIMEOUT_MS = 5000;
const CANCELS_AT_ONCE = 32;

interface CancelOutcome {
  outcome: 'acknowledged' | 'refused' | 'unreachable';
  detail: string;
}

export type CancelAtUrl = (
  url: string,
  taskId: string,
  options: { signal: AbortSignal; timeoutMs: number },
) => Promise<CancelOutcome>;

/** Chases the cancels that no guard has acknowledged. Every try is logged, and there is no last one. */
export function chaseCancels(
  services: Services,
  chores: Chores,
  operation: Operation,
  cancelAtUrl: CancelAtUrl,
): void {
  const due = [...operation.toCancel].filter((node) => isDue(services, node));
  for (const [agent, nodes] of Map.groupBy(due, (node) => node.agent)) {
    chores.start(`cancel ${operation.id} ${agent}`, async () => {
      const { url } = services.ledger.directory.agent(agent);
      const silence = services.controlStreams.isConnected(agent)
        ? 'Its guard has not answered'
        : 'It is not connected';
      const missing = url ? 'the task id is unknown' : 'it has no registered URL';
      const outOfReach = nodes.filter(({ taskId }) => !url || !taskId);
      await record(services, outOfReach, { outcome: 'unreachable', detail: `${silence}, and ${missing}.` });
      const toTry = nodes.filter(({ taskId }) => url && taskId);
      while (url && toTry.length > 0 && !chores.signal.aborted) {
        const options = { signal: chores.signal, timeoutMs: CANCEL_TIMEOUT_MS };
        const tries = toTry.splice(0, CANCELS_AT_ONCE).map(async (node) => {
          if (!operation.toCancel.has(node)) return;
          const outcome = await cancelAtUrl(url, node.taskId ?? '', options);
          if (!chores.signal.aborted) await record(services, [node], outcome);
        });
        await Promise.all(tries);
      }
    });
  }
}

function isDue(
  { ledger, controlStreams }: Services,
  { agent, taskId, cancellation, cancelAttempt }: Node,
): boolean {
  // Absolute, so that a clock set back does not put the next try off.
  const waited = Math.abs(ledger.clock() - (cancelAttempt?.at ?? 0));
  if (cancellation === 'requested')
    return !controlStreams.isConnected(agent) || waited >= ACKNOWLEDGE_WITHIN_MS;
  // With no endpoint to try, the order waits for the guard to dial in.
  if (cancellation !== 'unreachable' || !taskId || !ledger.directory.agent(agent).url) return false;
  // No jitter: this is asked again and again, and must give the same answer.
  return waited >= backoffCeilingMs((cancelAttempt?.tries ?? 0) + 1, FIRST_WAIT_MS, LONGEST_WAIT_MS);
}

async function record(
  { ledger }: Services,
  nodes: Node[],
  { outcome, detail }: CancelOutcome,
): Promise<void> {
  const [first] = nodes;
  if (!first) return;
  const report = { outcome, detail: detail.slice(0, 500).toWellFormed(), fromGuard: false };
  await ledger.write({
    needs: [first.id],
    run(transaction) {
      const current = nodes.map(({ id }) => transaction.node(id));
      transaction.append(first, reportCancellation(transaction.operation(first.id), current, report));
    },
  });
}
