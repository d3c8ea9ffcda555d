import type { ReactNode } from 'react';
import type { Effect, Operation } from '../../shared/console/rows.ts';
import type { Concern } from '../../shared/console/wording-concern.ts';
import { CONCERNS, effectConcern } from '../../shared/console/wording-concern.ts';
import { effectWords } from '../../shared/console/wording.ts';
import { useConsole } from '../store/hooks.ts';
import type { Overview } from '../store/overview.ts';
import { operationHref } from '../store/route.ts';
import { argumentsLine } from '../ui/clip.ts';
import { Empty } from '../ui/empty.tsx';
import { CachedTag } from '../ui/freshness.tsx';
import { Screen } from '../ui/screen.tsx';
import { Status } from '../ui/status.tsx';
import type { Column } from '../ui/table.tsx';
import { Table } from '../ui/table.tsx';
import { Line } from '../ui/text.tsx';
import { Time } from '../ui/time.tsx';
import { EffectButtons, effectNote } from './effect-parts.tsx';

interface Row {
  effect: Effect;
  operation: Operation | undefined;
  underStop: boolean;
  concern: Concern;
}

export function effectRows(effects: Overview['effects'], operations: Overview['operations']): Row[] {
  return [...effects.values()].map((effect) => {
    const operation = operations.get(effect.operationId);
    // The summary cannot tell which side of a partial stop an effect is on. Its task's inspector can.
    const underStop = operation !== undefined && operation.stopped.nodes > 0 && operation.active.nodes === 0;
    return { effect, operation, underStop, concern: effectConcern(effect, underStop) };
  });
}

/** What needs a person, then what will run soonest, then what settled last. */
function byUrgency(one: Row, other: Row): number {
  const moment = ({ effect, concern }: Row): number =>
    concern === 'settled' ? -effect.updatedAt : (effect.dueAt ?? effect.declaredAt);
  return CONCERNS.indexOf(one.concern) - CONCERNS.indexOf(other.concern) || moment(one) - moment(other);
}

const COLUMNS: Column<Row>[] = [
  {
    title: 'Action and arguments',
    cell: ({ effect }) => (
      <>
        <a className="row-link strong" href={operationHref(effect.operationId, effect.nodeId)}>
          <Line text={effect.action} />
        </a>
        <Line className="muted small" text={argumentsLine(effect.args)} />
      </>
    ),
  },
  {
    title: 'State',
    width: '20%',
    cell: ({ effect, underStop }) => (
      <div className="stack tight">
        <Status words={effectWords(effect, underStop)} />
        <Line className="muted small" text={effectNote(effect)} />
        <CachedTag sourceId={effect.sourceId} />
      </div>
    ),
  },
  {
    title: 'Operation',
    width: '20%',
    cell: ({ effect, operation }) => (
      <>
        <Line text={operation?.title ?? ''} />
        <Line className="muted small" text={effect.agent} />
      </>
    ),
  },
  {
    title: 'When',
    width: 130,
    optional: true,
    cell: ({ effect }) =>
      effect.state === 'queued' && effect.dueAt !== undefined ? (
        <>
          due <Time at={effect.dueAt} as="until" />
        </>
      ) : (
        <Time at={effect.updatedAt} as="ago" />
      ),
  },
  {
    title: 'Actions',
    untitled: true,
    width: 220,
    cell: ({ effect, underStop }) => <EffectButtons effect={effect} underStop={underStop} />,
  },
];

export function EffectsScreen(): ReactNode {
  const effects = useConsole((state) => state.effects);
  const operations = useConsole((state) => state.operations);
  const rows = effectRows(effects, operations).sort(byUrgency);
  return (
    <Screen title="Side effects" note="Unsettled first, then the most recent">
      {rows.length === 0 ? (
        <Empty title="No side effects">
          Guarded agents declare each external action here before it runs. A plain A2A server’s side effects
          cannot be seen.
        </Empty>
      ) : (
        <Table label="Side effects" columns={COLUMNS} rows={rows} keyOf={(row) => row.effect.id} />
      )}
    </Screen>
  );
}
