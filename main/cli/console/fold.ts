import type { TreeNode } from '../../../shared/console/rows.ts';
import type { Concern } from '../../../shared/console/wording-concern.ts';
import { CONCERNS } from '../../../shared/console/wording-concern.ts';
import type { Placed } from '../../console/reader.ts';

/** A tree up to this size is shown whole. */
const WHOLE_UP_TO = 100;
const NODES_SHOWN = 40;
const SIBLINGS_SHOWN = 8;

export interface Branch extends Placed {
  concern: Concern;
  /** Lower is more pressing. */
  urgency: number;
  /** The least urgency at or below it. */
  worst: number;
  parent: Branch | undefined;
  /** Those of its children that are shown, the most pressing first. */
  shown: Branch[];
  /** The tasks in those that are not, counted by concern. */
  folded: Map<Concern, number>;
}

export type Fork = Pick<Branch, 'shown' | 'folded'>;

/** A task that has failed is at least over, so it must not crowd out one that is still loose. */
export function urgencyOf(node: TreeNode, concern: Concern): number {
  return 2 * CONCERNS.indexOf(concern) + Number(node.state === 'failed');
}

/** `placed` is in tree order, so each node's parent is the latest one a level up. */
function branchesOf(placed: Placed[], concernOf: (node: TreeNode) => Concern): Branch[] {
  const path: Branch[] = [];
  const branches = placed.map(({ node, depth }) => {
    const concern = concernOf(node);
    const urgency = urgencyOf(node, concern);
    const parent = path[depth - 1];
    return (path[depth] = {
      node,
      depth,
      concern,
      urgency,
      worst: urgency,
      parent,
      shown: [],
      folded: new Map(),
    });
  });
  for (const { parent, worst } of branches.toReversed())
    if (parent) parent.worst = Math.min(parent.worst, worst);
  return branches;
}

/** The most pressing nodes, each with the way down to it. */
function chooseAmong(branches: Branch[]): Set<Branch> {
  const chosen = new Set<Branch>();
  const siblings = new Map<Branch | undefined, number>();
  for (const branch of branches.toSorted(
    (one, other) => one.urgency - other.urgency || one.depth - other.depth,
  )) {
    if (chosen.size >= NODES_SHOWN) break;
    const way: Branch[] = [];
    for (let step: Branch | undefined = branch; step && !chosen.has(step); step = step.parent) way.push(step);
    const fork = way.at(-1)?.parent;
    if (fork && (siblings.get(fork) ?? 0) >= SIBLINGS_SHOWN) continue;
    for (const step of way) {
      chosen.add(step);
      siblings.set(step.parent, (siblings.get(step.parent) ?? 0) + 1);
    }
  }
  return chosen;
}

/** The tops of a forest, with every node either shown or counted in the fold nearest above it. */
export function foldTree(placed: Placed[], concernOf: (node: TreeNode) => Concern, whole: boolean): Fork {
  const branches = branchesOf(placed, concernOf);
  const chosen = whole || branches.length <= WHOLE_UP_TO ? new Set(branches) : chooseAmong(branches);
  const top: Fork = { shown: [], folded: new Map() };
  const holders: Fork[] = [];
  for (const branch of branches) {
    const holder = holders[branch.depth - 1] ?? top;
    holders[branch.depth] = chosen.has(branch) ? branch : holder;
    if (chosen.has(branch)) holder.shown.push(branch);
    else holder.folded.set(branch.concern, (holder.folded.get(branch.concern) ?? 0) + 1);
  }
  for (const { shown } of [top, ...chosen]) shown.sort((one, other) => one.worst - other.worst);
  return top;
}
