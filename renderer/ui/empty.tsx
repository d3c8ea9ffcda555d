import type { ReactNode } from 'react';
import { useConsole } from '../store/hooks.ts';

export function Empty({
  title,
  children,
  action,
}: {
  title: string;
  children: ReactNode;
  action?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <h2>{title}</h2>
      <p>{children}</p>
      {action}
    </div>
  );
}

/** An empty list proves nothing while a source has yet to answer. */
export function NothingYet({ title, children }: { title: string; children: ReactNode }): ReactNode {
  const unheard = useConsole(({ sources }) => sources.find(({ freshAt }) => freshAt === null)?.health);
  if (unheard === undefined) return <Empty title={title}>{children}</Empty>;
  if (unheard === 'connecting') return <Empty title="Syncing">Rows show here as they arrive.</Empty>;
  return (
    <Empty
      title="Nothing has synced yet"
      action={
        <a className="button" href="#/sources">
          See what is wrong
        </a>
      }
    >
      A source has never answered, so this list may be missing its rows.
    </Empty>
  );
}
