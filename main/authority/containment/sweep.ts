import { sweep } from '../../../shared/record/decide/controls.ts';
import { subtree } from '../../../shared/record/state.ts';
import type { Node, Stop } from '../../../shared/record/state.ts';
import type { Ledger } from '../ledger/ledger.ts';

/** About a millisecond's work, which is what a check may have to wait behind. */
const NODES_PER_COMMIT = 256;

/** Logs what a stop means for each node under it, a part at a time, so that other writes get through. */
export async function sweepStop(ledger: Ledger, top: Node, stop: Stop): Promise<void> {
  const nodes = subtree(top);
  for (let done = false; !done;) {
    done = await ledger.write({
      needs: [top.id],
      urgent: true,
      run(transaction) {
        // Another replica may have finished it.
        if (!transaction.operation(top.id).toSweep.has(transaction.node(top.id))) return true;
        const part: Node[] = [];
        for (let next = nodes.next(); !next.done; next = nodes.next()) {
          if (part.push(transaction.node(next.value.id)) === NODES_PER_COMMIT) break;
        }
        transaction.append(top, sweep(part, stop));
        if (part.length === NODES_PER_COMMIT) return false;
        transaction.append(top, [{ type: 'stop-swept', node: top.id }]);
        return true;
      },
    });
  }
}
