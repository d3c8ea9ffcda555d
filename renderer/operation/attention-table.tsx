import type { ReactNode } from 'react';
import { containmentOffers, effectOffers } from '../../shared/console/available-actions.ts';
import type { Concern } from '../../shared/console/wording-concern.ts';
import { CONCERNS } from '../../shared/console/wording-concern.ts';
import { nodeFacts } from '../../shared/console/wording-node.ts';
import { effectWords, formatCount } from '../../shared/console/wording.ts';
import { OfferButtons } from '../actions/offer-buttons.tsx';
import { useNow, useSource, useTree } from '../store/hooks.ts';
import type { Route } from '../store/route.ts';
import { hrefOf } from '../store/route.ts';
import type { Task, TreeModel } from '../tree/model.ts';
import { rankedEffects } from '../tree/scene.ts';
import { Status } from '../ui/status.tsx';
import type { Column } from '../ui/table.tsx';
import { Table } from '../ui/table.tsx';
import { Line } from '../ui/text.tsx';
import { RETRY_NAMES } from './containment.tsx';

/** One pass and no sort, since it runs for every change to a tree of any size. */
function stoppedByConcern(tree: TreeModel): Task[] {
  const buckets = Object.fromEntries(CONCERNS.map((concern) => [concern, [] as Task[]])) as Record<
    Concern,
    Task[]
  >;
  for (const task of tree.tasks.values())
    if (task.row.stoppedAt !== undefined) buckets[task.concern].push(task);
  return ([] as Task[]).concat(...Object.values(buckets));
}

function Effects({ tree, task }: { tree: TreeModel; task: Task }): ReactNode {
  const [first, ...rest] = rankedEffects(tree, task);
  if (!first) return <span className="muted">{task.row.level === 'observed' ? 'Not visible' : 'None'}</span>;
  return (
    <>
      <Status words={effectWords(first, true)} />
      <Line
        className="muted small"
        text={rest.length > 0 ? `${first.action} and ${formatCount(rest.length)} more` : first.action}
      />
    </>
  );
}

/** The one next step. The inspector has the rest. */
function NextStep({ tree, task }: { tree: TreeModel; task: Task }): ReactNode {
  const { row } = task;
  const source = useSource(row.sourceId);
  const [effect] = rankedEffects(tree, task);
  const own = containmentOffers(row, source);
  const offers = own.length > 0 || !effect ? own : effectOffers(effect, true, source);
  const subject = own.length > 0 || !effect ? `${row.agent}: ${row.title}` : effect.action;
  return (
    <OfferButtons
      offers={offers.slice(0, 1)}
      names={RETRY_NAMES}
      operationId={row.operationId}
      subject={subject}
    />
  );
}

export function AttentionTable({ route, selectedId }: { route: Route; selectedId: string }): ReactNode {
  const tree = useTree();
  const now = useNow();
  if (!tree) return null;
  const fact = (title: string, index: 0 | 1 | 2): Column<Task> => ({
    title,
    cell: ({ row }) => <Status words={nodeFacts(row, now)[index].words} />,
  });
  const columns: Column<Task>[] = [
    {
      title: 'Needs attention first',
      width: 'var(--name-column)',
      cell: ({ row }) => (
        <a
          className="row-link row"
          href={hrefOf({ ...route, nodeId: row.id })}
          aria-current={row.id === selectedId}
        >
          <Line className="strong agent-name" text={row.agent} />
          <Line className="muted grow" text={row.title} />
        </a>
      ),
    },
    fact('Cancellation', 0),
    fact('Credentials', 1),
    fact('Cessation', 2),
    { title: 'Side effects', cell: (task) => <Effects tree={tree} task={task} /> },
    {
      title: 'Next step',
      untitled: true,
      optional: true,
      width: 140,
      cell: (task) => <NextStep tree={tree} task={task} />,
    },
  ];
  return (
    <div className="attention">
      <Table
        label="Stopped tasks"
        columns={columns}
        rows={stoppedByConcern(tree)}
        keyOf={(task) => task.row.id}
      />
    </div>
  );
}
