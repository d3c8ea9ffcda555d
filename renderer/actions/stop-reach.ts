import { canBeCancelled } from '../../shared/console/available-actions.ts';
import { tally } from '../../shared/console/tally.ts';
import type { Counts, Operation, TreeNode } from '../../shared/console/rows.ts';
import type { TreeModel } from '../tree/model.ts';
import { subtree } from '../tree/model.ts';

export interface Reach {
  /** Missing for a subtree that has not loaded. */
  counts: Counts | undefined;
  /** Descendants on plain servers that may still be running. Each is cancelled only once reviewed. */
  observed: TreeNode[];
  proxied: number;
}

/** What a stop on one node would cover. For the root, the counts come from the summary. */
export function reachOf(nodeId: string, operation: Operation | undefined, tree: TreeModel | null): Reach {
  const target = tree?.tasks.get(nodeId);
  const tasks = target ? subtree(target) : [];
  const observed = tasks
    .filter((task) => task !== target && canBeCancelled(task.row))
    .map((task) => task.row);
  const proxied = tasks.filter((task) => task.row.level === 'proxied').length;
  if (nodeId === operation?.id && operation.active.nodes > 0)
    return { counts: operation.active, observed, proxied };
  if (!tree || !target) return { counts: undefined, observed, proxied };
  const { active: counts } = tally(
    tasks.map((task) => task.row),
    tasks.flatMap((task) => tree.effectsOf(task)),
  );
  return { counts, observed, proxied };
}
