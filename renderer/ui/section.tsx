import type { ReactNode } from 'react';

export function Section({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section className="stack">
      <h3 className="label">{title}</h3>
      {children}
    </section>
  );
}

/** One line of a `dl`: a name at the left, its value at the right. */
export function Pair({ name, children }: { name: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="pair">
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}
