import type { ReactNode } from 'react';
import { Freshness } from './freshness.tsx';
import { Line } from './text.tsx';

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

/** For a screen about one thing. Each part has a line of its own, since both can be long. */
export function Heading({ title, about }: { title: string; about: string }): ReactNode {
  return (
    <div className="heading grow">
      <h1>
        <Line text={title} />
      </h1>
      <Line className="muted small" text={about} />
    </div>
  );
}
