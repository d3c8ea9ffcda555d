import { useState } from 'react';
import type { Approval } from '../../shared/console/rows.ts';

/** Each one is shown in full before the decision, and nobody reads more. */
export const MOST_SELECTED = 200;

export interface Selection {
  /** The requests as they were when they were selected. */
  chosen: ReadonlyMap<string, Approval>;
  toggle: (approval: Approval) => void;
  set: (approvals: Approval[]) => void;
}

export function useSelection(): Selection {
  const [chosen, setChosen] = useState<Selection['chosen']>(new Map());
  const set = (approvals: Approval[]): void =>
    setChosen(new Map(approvals.slice(0, MOST_SELECTED).map((approval) => [approval.id, approval])));
  function toggle(approval: Approval): void {
    const others = [...chosen.values()].filter(({ id }) => id !== approval.id);
    set(chosen.has(approval.id) ? others : [...others, approval]);
  }
  return { chosen, toggle, set };
}
