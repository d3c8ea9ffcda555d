import type { ReactNode } from 'react';
import { Freshness } from './freshness.tsx';

interface Props {
  title: string;
  note: string;
  tools?: ReactNode;
  children: ReactNode;
}

/** A screen that lists rows from every source. */
export function Screen({ title, note, tools, children }: Props): ReactNode {
  return (
    <div className="screen">
      <header className="screen-header">
        <h1>{title}</h1>
        <span className="muted line grow">{note}</span>
        <Freshness />
        {tools}
      </header>
      {children}
    </div>
  );
}
