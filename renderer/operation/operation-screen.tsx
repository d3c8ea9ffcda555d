import type { ReactNode } from 'react';
import { operationOffers } from '../../shared/console/available-actions.ts';
import type { Operation } from '../../shared/console/rows.ts';
import { OfferButtons } from '../actions/offer-buttons.tsx';
import { useConsole, useSession, useSource } from '../store/hooks.ts';
import type { Route } from '../store/route.ts';
import { TreeView } from '../tree/tree-view.tsx';
import { Boundary } from '../ui/boundary.tsx';
import { Empty } from '../ui/empty.tsx';
import { Freshness } from '../ui/freshness.tsx';
import { Line } from '../ui/text.tsx';
import { AttentionTable } from './attention-table.tsx';
import { Inspector } from './inspector.tsx';
import { VerdictBand } from './verdict-band.tsx';
import './operation.css';

function Header({ operation }: { operation: Operation }): ReactNode {
  const source = useSource(operation.sourceId);
  const treeSources = useConsole((state) => state.tree?.sourceIds);
  const { id, title, owner, stop } = operation;
  const about = [
    owner === null ? `On ${source?.name ?? 'a plain server'}, with no recorded owner` : `Owner ${owner}`,
    ...(stop ? [`stopped by ${stop.by}`, `“${stop.reason}”`] : []),
  ];
  return (
    <header className="screen-header">
      <h1 className="operation-title">
        <Line text={title || 'Untitled'} />
      </h1>
      <Line className="muted grow" text={about.join(' · ')} />
      <Freshness sourceIds={[operation.sourceId, ...(treeSources ?? [])]} />
      <OfferButtons
        prominent
        offers={operationOffers(operation, source)}
        names={{ stop: 'Stop operation' }}
        operationId={id}
        subject={title}
      />
    </header>
  );
}

export function OperationScreen({ route, id }: { route: Route; id: string }): ReactNode {
  const session = useSession();
  const operation = useConsole((state) => state.operations.get(id));
  if (!operation) {
    return (
      <Empty
        title="This operation is not here"
        action={
          <a className="button" href="#/operations">
            Show all operations
          </a>
        }
      >
        It may not have synced yet, or its source may have been removed.
      </Empty>
    );
  }
  const selectedId = route.nodeId ?? id;
  const underStop = operation.stopped.nodes > 0;
  return (
    <div className="screen">
      <Header operation={operation} />
      <VerdictBand operation={operation} />
      {/* Whatever goes wrong in drawing, the stop control above stays. */}
      <Boundary>
        <div className="operation-body">
          <div className="operation-main">
            <TreeView
              selectedId={selectedId}
              onSelect={(nodeId) => session.navigate({ ...route, nodeId }, 'replace')}
              expectedSize={operation.active.nodes + operation.stopped.nodes}
              underStop={underStop}
            />
            {underStop && <AttentionTable route={route} selectedId={selectedId} />}
          </div>
          <Inspector key={selectedId} operation={operation} nodeId={selectedId} />
        </div>
      </Boundary>
    </div>
  );
}
