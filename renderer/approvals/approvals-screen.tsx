import type { ReactNode } from 'react';
import { useEffect, useMemo } from 'react';
import { useConsole, useSession } from '../store/hooks.ts';
import { Empty } from '../ui/empty.tsx';
import { useHotkey } from '../ui/hotkey.ts';
import { QueueList } from './queue-list.tsx';
import { queueOf } from './queue.ts';
import { RequestContext } from './request-context.tsx';
import { RequestView } from './request-view.tsx';
import './approvals.css';

/**
 * The request on screen is named by the address, and only the person changes that. So whatever happens to
 * the queue, another request never takes its place under a keypress or a click.
 */
export function ApprovalsScreen({ id }: { id: string | undefined }): ReactNode {
  const session = useSession();
  const approvals = useConsole((state) => state.approvals);
  const outbox = useConsole((state) => state.outbox);
  const queue = useMemo(() => queueOf(approvals, outbox), [approvals, outbox]);
  const shown = id === undefined ? undefined : approvals.get(id);
  const oldestId = queue.waiting[0]?.id;
  useEffect(() => {
    if (id === undefined && oldestId !== undefined)
      session.navigate({ screen: 'approvals', id: oldestId }, 'replace');
  }, [session, id, oldestId]);

  const index = queue.waiting.findIndex((approval) => approval.id === id);
  const newer =
    queue.waiting.find((approval) => approval.askedAt >= (shown?.askedAt ?? 0)) ?? queue.waiting[0];
  const next = index < 0 ? newer : queue.waiting[index + 1];
  const previous = index < 0 ? queue.waiting[0] : queue.waiting[index - 1];
  const showNext = (): void => next && session.navigate({ screen: 'approvals', id: next.id });
  useHotkey('j', showNext);
  useHotkey('k', () => previous && session.navigate({ screen: 'approvals', id: previous.id }));

  return (
    <div className="approvals">
      <QueueList queue={queue} shownId={id} />
      {shown ? (
        <div key={shown.id} className="request">
          <RequestView approval={shown} decision={queue.decisions.get(shown.id)} onNext={next && showNext} />
          <RequestContext approval={shown} />
        </div>
      ) : id === undefined ? (
        <Empty title="Nothing is waiting for you">
          When an agent pauses for a person, its request shows here. You can decide it even when offline.
        </Empty>
      ) : (
        <Empty title="This request is no longer open">
          It changed, ended or left this device’s cache. If the agent has asked again, the new request is in
          the queue.
        </Empty>
      )}
    </div>
  );
}
