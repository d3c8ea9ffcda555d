import type { TreeNode } from '../../shared/console/rows.ts';
import type { Concern } from '../../shared/console/wording-concern.ts';
import { CONCERNS } from '../../shared/console/wording-concern.ts';
import { isContradicted } from '../../shared/console/wording-node.ts';
import type { Task, TreeModel } from '../tree/model.ts';

/** So many settled tasks keep a row of their own for having a side effect. */
const SETTLED_SHOWN = 3;

export interface Triage {
  listed: Task[];
  /** Those that need nobody. */
  rest: Task[];
}

/** The stopped tasks, most pressing first. One pass and no sort, since it runs for every change to any tree. */
export function triage(tree: TreeModel): Triage {
  const buckets = new Map<Concern | 'contradicted', Task[]>(
    (['contradicted', ...CONCERNS] as const).map((concern) => [concern, []]),
  );
  const acted = new Set([...tree.effects.values()].map(({ nodeId }) => nodeId));
  const rest: Task[] = [];
  let room = SETTLED_SHOWN;
  for (const task of tree.tasks.values()) {
    const { row, concern } = task;
    if (row.stoppedAt === undefined) continue;
    if (concern === 'settled' && !(acted.has(row.id) && room-- > 0)) rest.push(task);
    else buckets.get(isContradicted(row) ? 'contradicted' : concern)?.push(task);
  }
  const listed = [...buckets.values()].flat();
  return rest.length === 1 ? { listed: [...listed, ...rest], rest: [] } : { listed, rest };
}

/** How many of the tasks have each value of a fact, the commonest first. */
export function spread<Value>(tasks: Task[], factOf: (node: TreeNode) => Value): [Value, number][] {
  const counts = new Map<Value, number>();
  for (const { row } of tasks) counts.set(factOf(row), (counts.get(factOf(row)) ?? 0) + 1);
  return [...counts].sort(([, one], [, other]) => other - one);
}
