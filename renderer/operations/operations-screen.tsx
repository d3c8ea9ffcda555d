import type { ReactNode } from 'react';
import type { Operation } from '../../shared/console/rows.ts';
import {
  CONCERNS,
  isIncident,
  operationConcern,
  operationWarnings,
} from '../../shared/console/wording-concern.ts';
import { verdictReasons, verdictWords } from '../../shared/console/wording-verdict.ts';
import { formatCount } from '../../shared/console/wording.ts';
import { useConsole, useSource } from '../store/hooks.ts';
import { hrefOf } from '../store/route.ts';
import { Empty } from '../ui/empty.tsx';
import { CachedTag } from '../ui/freshness.tsx';
import { Screen } from '../ui/screen.tsx';
import { Status } from '../ui/status.tsx';
import type { Column } from '../ui/table.tsx';
import { Table } from '../ui/table.tsx';
import { Line } from '../ui/text.tsx';
import { Time } from '../ui/time.tsx';

type List = 'operations' | 'incidents';

interface Row {
  operation: Operation;
  waiting: number;
  rank: number;
}

function useRankedRows(list: List): Row[] {
  const operations = useConsole((state) => state.operations);
  const approvals = useConsole((state) => state.approvals);
  const open = [...approvals.values()].filter((approval) => approval.state === 'waiting');
  const requests = Map.groupBy(open, (approval) => approval.operationId);
  return [...operations.values()]
    .filter((operation) => list === 'operations' || isIncident(operation))
    .map((operation) => {
      const waiting = requests.get(operation.id)?.length ?? 0;
      return { operation, waiting, rank: CONCERNS.indexOf(operationConcern(operation, waiting)) };
    })
    .sort((one, other) => one.rank - other.rank || other.operation.openedAt - one.operation.openedAt);
}

function Why({ operation, waiting }: Row): ReactNode {
  const reasons = verdictReasons(operation);
  return (
    <div className="row wrap tight">
      {reasons.length > 0 && <span>{reasons.join(' ')}</span>}
      {operationWarnings(operation, waiting).map((words) => (
        <Status key={words.label} words={words} />
      ))}
    </div>
  );
}

function SourceName({ operation }: Row): ReactNode {
  return (
    <>
      <Line text={useSource(operation.sourceId)?.name ?? ''} />
      <span className="muted small">{operation.level}</span>
    </>
  );
}

function Stopped({ operation: { stop } }: Row): ReactNode {
  return stop ? (
    <>
      <Time at={stop.at} as="ago" />
      <Line className="muted small" text={stop.by} />
    </>
  ) : (
    'Not yet'
  );
}

function columnsOf(list: List): Column<Row>[] {
  const when: Column<Row> =
    list === 'incidents'
      ? { title: 'Stopped', width: 170, cell: (row) => <Stopped {...row} /> }
      : { title: 'Opened', width: 130, cell: ({ operation }) => <Time at={operation.openedAt} as="ago" /> };
  return [
    {
      title: 'Operation',
      width: '26%',
      cell: ({ operation: { id, title, agent, owner } }) => (
        <>
          <a className="row-link strong" href={hrefOf({ screen: list, id })}>
            <Line text={title || 'Untitled'} />
          </a>
          <Line className="muted small" text={owner === null ? agent : `${agent} · ${owner}`} />
        </>
      ),
    },
    {
      title: 'Verdict',
      width: 140,
      cell: ({ operation }) => (
        <div className="stack tight">
          <Status words={verdictWords(operation)} />
          <CachedTag sourceId={operation.sourceId} />
        </div>
      ),
    },
    { title: 'Why', cell: (row) => <Why {...row} /> },
    {
      title: 'Tasks',
      width: 76,
      cell: ({ operation }) => formatCount(operation.active.nodes + operation.stopped.nodes),
    },
    { title: 'Source', width: 120, optional: true, cell: (row) => <SourceName {...row} /> },
    when,
  ];
}

const TEXTS = {
  operations: {
    title: 'Operations',
    note: 'Problems first',
    empty: 'No operations yet',
    advice:
      'Work shows here as your sources report it. If a plain server does not list its tasks, watch one by its id under Sources.',
  },
  incidents: {
    title: 'Incidents',
    note: 'Operations with a stop, those not contained first',
    empty: 'No incidents',
    advice: 'When an operation is stopped, it shows here with how far the stop has got.',
  },
};

export function OperationsScreen({ list }: { list: List }): ReactNode {
  const rows = useRankedRows(list);
  const { title, note, empty, advice } = TEXTS[list];
  return (
    <Screen title={title} note={note}>
      {rows.length === 0 ? (
        <Empty title={empty}>{advice}</Empty>
      ) : (
        <Table label={title} columns={columnsOf(list)} rows={rows} keyOf={(row) => row.operation.id} />
      )}
    </Screen>
  );
}
