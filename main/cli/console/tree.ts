import { ask } from '../../../shared/console/caller.ts';
import type { Effect, Operation, TreeNode } from '../../../shared/console/rows.ts';
import { effectWords, plural } from '../../../shared/console/wording.ts';
import type { Concern } from '../../../shared/console/wording-concern.ts';
import {
  CONCERNS,
  concernWords,
  effectConcern,
  taskConcern,
  worse,
} from '../../../shared/console/wording-concern.ts';
import { taskWords } from '../../../shared/console/wording-node.ts';
import { clockTime } from '../../../shared/console/wording-time.ts';
import { verdictWords } from '../../../shared/console/wording-verdict.ts';
import type { Placed, Reader } from '../../console/reader.ts';
import { inTreeOrder } from '../../console/reader.ts';
import { remark } from '../output.ts';
import type { Moment } from '../times.ts';
import type { Branch, Fork } from './fold.ts';
import { foldTree } from './fold.ts';
import { cachedSubject, findSubject, sourceNamed } from './lookup.ts';
import type { Session } from './session.ts';
import { show } from './showing.ts';
import { clip, marked, table } from './text.ts';

/** Reported lineage has no limit on its depth, and a terminal has one on its width. */
const WIDEST_INDENT = 60;

interface Scene {
  placed: Placed[];
  effects: Effect[];
  operations: Pick<Operation, 'id' | 'verdict' | 'stopped'>[];
}

function describeFold({ folded }: Fork, underStop: boolean): string {
  const parts = CONCERNS.flatMap((concern) => {
    const count = folded.get(concern);
    return count ? marked(concernWords(concern, count, underStop)) : [];
  });
  const total = [...folded.values()].reduce((sum, count) => sum + count, 0);
  return `… ${plural(total, 'more task')}: ${parts.join(', ')}`;
}

/** Depth first, without recursion. A reported link is dashed. */
function rowsOf(top: Fork, cells: (branch: Branch) => string[]): string[][] {
  const rows: string[][] = [];
  const stack: (string[] | { branch: Branch; lead: string; indent: string })[] = [];
  const pushBelow = (fork: Fork, indent: string, parent?: TreeNode): void => {
    if (fork.folded.size > 0)
      stack.push([`${indent}${parent ? '└─ ' : ''}${describeFold(fork, parent?.stoppedAt !== undefined)}`]);
    for (const [fromEnd, branch] of fork.shown.toReversed().entries()) {
      const isLast = fromEnd === 0 && fork.folded.size === 0;
      const link = `${isLast ? '└' : '├'}${branch.node.reportedLink ? '┄' : '─'} `;
      const below = (indent + (isLast ? '   ' : '│  ')).slice(-WIDEST_INDENT);
      stack.push(parent ? { branch, lead: indent + link, indent: below } : { branch, lead: '', indent });
    }
  };
  pushBelow(top, '');
  for (let next = stack.pop(); next; next = stack.pop()) {
    if (Array.isArray(next)) rows.push(next);
    else {
      rows.push([next.lead + clip(next.branch.node.agent, 40), ...cells(next.branch)]);
      pushBelow(next.branch, next.indent, next.branch.node);
    }
  }
  return rows;
}

function describeTree({ placed, effects, operations }: Scene, whole: boolean): string[] {
  if (placed.length === 0) return ['No tasks.'];
  const effectsAt = Map.groupBy(effects, ({ nodeId }) => nodeId);
  const notable = operations.filter(({ verdict }) => verdict !== 'running' && verdict !== 'finished');
  const verdicts = new Map(notable.map((operation) => [operation.id, marked(verdictWords(operation))]));
  const concernOf = (node: TreeNode): Concern =>
    (effectsAt.get(node.id) ?? []).reduce(
      (worst, effect) => worse(worst, effectConcern(effect, node.stoppedAt !== undefined)),
      taskConcern(node),
    );
  const cells = ({ node }: Branch): string[] => {
    const underStop = node.stoppedAt !== undefined;
    const open = effectsAt.get(node.id)?.find((effect) => effectConcern(effect, underStop) !== 'settled');
    const stop = underStop && `cessation ${node.cessation}`;
    const state = [marked(taskWords(node)), verdicts.get(node.id) ?? stop].filter(Boolean).join(' · ');
    const effect = open ? `  [${clip(open.action, 40)}: ${effectWords(open, underStop).label}]` : '';
    return [state, node.level, node.id, clip(node.title, 60) + effect];
  };
  const rows = rowsOf(foldTree(placed, concernOf, whole), cells);
  const isFolded = rows.some((row) => row.length === 1);
  return [
    ...table(['AGENT', 'STATE', 'LEVEL', 'ID', 'TITLE'], rows),
    ...(isFolded
      ? [`${plural(placed.length, 'task')}. Open a branch with belay tree ID, or add --all.`]
      : []),
  ];
}

function sceneIn(reader: Reader, id: string | undefined): Scene {
  const { cache, outbox } = reader;
  const subject = id === undefined ? undefined : cachedSubject(reader, id);
  const rows = <Table extends 'effects' | 'operations'>(name: Table) =>
    subject ? cache.inOperation(name, subject.operationId) : cache.all(name);
  return {
    placed: subject ? reader.subtree(subject) : inTreeOrder(cache.all('nodes')),
    effects: rows('effects'),
    operations: rows('operations').map((operation) => outbox.withStops(operation)),
  };
}

async function pastScene(session: Session, id: string | undefined, moment: Moment): Promise<Scene> {
  if (id === undefined) throw new Error('--at needs the id of an operation or a task. See belay operations.');
  const subject = await findSubject(session, id);
  if (subject.level === 'observed') throw new Error('A plain server keeps no past trees. See belay history.');
  const { id: sourceId, name, clockOffset } = sourceNamed(session.reader, subject.sourceId);
  const at = moment(Date.now() + clockOffset);
  const past = await ask(session.call, sourceId, 'asOf', { id: subject.operationId, body: { at } });
  remark(`Not live: as it stood at ${clockTime(at, Date.now())}, from the record of ${name}.`);
  return {
    placed: inTreeOrder(
      past.nodes.map((node) => ({ ...node, sourceId })),
      subject.id,
    ),
    effects: past.effects.map((effect) => ({ ...effect, sourceId })),
    operations: [past.operation],
  };
}

export async function tree(session: Session, id?: string): Promise<void> {
  const { all = false, at } = session.command.opts<{ all?: boolean; at?: Moment }>();
  const viewOf = (scene: Scene) => ({
    value: scene.placed.map(({ node }) => node),
    lines: () => describeTree(scene, all),
  });
  if (!at) return show(session, (reader) => viewOf(sceneIn(reader, id)));
  const { value, lines } = viewOf(await pastScene(session, id, at));
  session.print(value, lines);
}
