import type { ReactNode } from 'react';
import type { Operation } from '../../shared/console/rows.ts';
import { OfferButtons } from '../actions/offer-buttons.tsx';
import { ExportButton } from '../audit/export-report.tsx';
import { useSource } from '../store/hooks.ts';

export function IncidentTools({
  operation: { id, sourceId, title, stop },
}: {
  operation: Operation;
}): ReactNode {
  const canNote = useSource(sourceId)?.can.includes('note') && stop;
  return (
    <div className="row fixed">
      <OfferButtons
        prominent
        offers={canNote ? [{ kind: 'note', nodeId: id }] : []}
        operationId={id}
        subject={title}
      />
      <ExportButton sourceId={sourceId} name={title} subject={{ operation: id }} />
    </div>
  );
}
