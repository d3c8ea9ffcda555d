import type { ReactNode } from 'react';
import { useEffect, useEffectEvent, useRef } from 'react';
import type { Approval, OutboxRow } from '../../shared/console/rows.ts';
import { ANSWER_GIVEN } from '../../shared/console/wording.ts';
import { WithdrawButton } from '../outbox/outbox-parts.tsx';
import { useConsole } from '../store/hooks.ts';
import { hrefOf } from '../store/route.ts';
import { firstLine } from '../ui/clip.ts';
import { Freshness } from '../ui/freshness.tsx';
import { Line } from '../ui/text.tsx';
import { Time } from '../ui/time.tsx';
import { useVirtualRows } from '../ui/virtual-rows.ts';
import type { Queue } from './queue.ts';
import { headline } from './queue.ts';

const SETTLED_SHOWN = 20;
/** A deadline further off than this is not worth a warning. */
const SOON_MS = 12 * 3600 * 1000;

function Need({ approval }: { approval: Approval }): ReactNode {
  const { state, decision, deadline, needsAuthorization, answers } = approval;
  const soon = useConsole(({ now }) => deadline !== null && deadline - now < SOON_MS);
  if (decision) return ANSWER_GIVEN[decision.answer].toLowerCase();
  if (state !== 'waiting') return state;
  if (soon && deadline !== null)
    return (
      <span className="tone-warn toned">
        deadline <Time at={deadline} as="until" />
      </span>
    );
  if (needsAuthorization) return 'needs authorization';
  return approval.proposal && answers.includes('approve') ? 'needs approval' : 'needs an answer';
}

function RequestLink({
  approval,
  shown,
  sent,
}: {
  approval: Approval;
  shown: boolean;
  sent?: boolean;
}): ReactNode {
  const title = useConsole((state) => state.operations.get(approval.operationId)?.title ?? '');
  return (
    <a
      className="queue-item stack"
      href={hrefOf({ screen: 'approvals', id: approval.id })}
      aria-current={shown}
    >
      <span className="pair">
        <Line className="strong" text={headline(approval)} />
        <span className="muted fixed">
          <Time at={approval.askedAt} as="age" />
        </span>
      </span>
      <span className="pair muted small">
        <Line text={`${approval.agent} · ${approval.level === 'observed' ? 'plain A2A' : title}`} />
        <span className="fixed">
          {sent && approval.state === 'waiting' ? 'sent' : <Need approval={approval} />}
        </span>
      </span>
    </a>
  );
}

function UnsentItem({ row, shownId }: { row: OutboxRow; shownId: string | undefined }): ReactNode {
  const { action } = row;
  if (!('requestId' in action)) return null;
  return (
    <div className="queue-item row wrap">
      <a
        className="grow"
        href={hrefOf({ screen: 'approvals', id: action.requestId })}
        aria-current={action.requestId === shownId}
      >
        <Line text={firstLine(row.subject)} />
        <span className="muted small">
          {ANSWER_GIVEN[action.kind]} <Time at={row.createdAt} />
        </span>
      </a>
      <WithdrawButton row={row} />
    </div>
  );
}

function entriesOf(
  { waiting, unsent, settled }: Queue,
  shownId: string | undefined,
): { key: string; view: ReactNode }[] {
  const heading = (text: string, count: number) =>
    count > 0 ? [{ key: text, view: <h2 className="label queue-heading">{text}</h2> }] : [];
  const link = (approval: Approval, sent: boolean) => ({
    key: approval.id,
    view: <RequestLink approval={approval} shown={approval.id === shownId} sent={sent} />,
  });
  return [
    ...(waiting.length === 0
      ? [{ key: 'none', view: <p className="muted queue-heading">Nothing is waiting.</p> }]
      : []),
    ...waiting.map((approval) => link(approval, false)),
    ...heading('Decided here, not yet sent', unsent.length),
    ...unsent.map((row) => ({ key: row.id, view: <UnsentItem row={row} shownId={shownId} /> })),
    ...heading('Recently settled', settled.length),
    ...settled.slice(0, SETTLED_SHOWN).map((approval) => link(approval, true)),
  ];
}

export function QueueList({ queue, shownId }: { queue: Queue; shownId: string | undefined }): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const entries = entriesOf(queue, shownId);
  const virtual = useVirtualRows(scroller, entries.length, 68);
  const scrollTo = useEffectEvent((id: string | undefined) => {
    const index = entries.findIndex((entry) => entry.key === id);
    if (index >= 0) virtual.scrollToIndex(index);
  });
  useEffect(() => scrollTo(shownId), [shownId]);
  return (
    <section className="screen queue" aria-label="Queue">
      <header className="screen-header">
        <h1>Waiting</h1>
        <span className="muted small line grow">Oldest first</span>
        <Freshness />
      </header>
      <div ref={scroller} className="queue-scroller">
        <div style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ index, start }) => (
            <div
              key={entries[index]?.key}
              ref={virtual.measureElement}
              data-index={index}
              className="queue-slot"
              style={{ top: start }}
            >
              {entries[index]?.view}
            </div>
          ))}
        </div>
      </div>
      <p className="queue-keys muted small">
        <kbd>J</kbd> next <kbd>K</kbd> previous
      </p>
    </section>
  );
}
