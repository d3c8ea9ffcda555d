import type { ReactNode } from 'react';
import './fold.css';

/** Fields inside it belong to their form, open or not. */
export function Fold({
  title,
  inUse,
  children,
}: {
  title: string;
  inUse?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <details className="fold">
      <summary>
        {title} {inUse && <span className="tag">in use</span>}
      </summary>
      <div className="stack loose">{children}</div>
    </details>
  );
}
