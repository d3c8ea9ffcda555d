import type { Task } from '@a2a-js/sdk';
import { kagentChild } from './dialects/kagent.ts';
import { isFromUser } from './task.ts';

interface LineageClue {
  by: 'taskId' | 'contextId';
  value: string;
  evidence: string;
}

export interface Lineage {
  parents: LineageClue[];
  children: LineageClue[];
  /** Earlier tasks that this one mentions. No framework means a parent by that. */
  refersTo: string[];
}

/** What a task says of its relatives. None of it is proof: a caller can write any of it. */
export function reportedLineage(task: Task, parentKey: string | undefined): Lineage {
  const asked = task.history.filter(isFromUser);
  const clue = (by: LineageClue['by'], value: unknown, evidence: string): LineageClue[] => {
    const own = by === 'taskId' ? task.id : task.contextId;
    return typeof value === 'string' && value !== '' && value !== own ? [{ by, value, evidence }] : [];
  };
  const named: unknown = parentKey && (task.metadata?.[parentKey] ?? asked[0]?.metadata?.[parentKey]);
  const session: unknown = asked[0]?.metadata?.adk_session_id;
  return {
    parents: [
      ...clue('taskId', named, `The child's metadata "${parentKey}" names the parent task.`),
      ...clue(
        'contextId',
        session,
        "The child's first message gives the parent's context as adk_session_id.",
      ),
    ],
    children: clue('taskId', kagentChild(task), "The parent's question names the child in nested.task_id."),
    refersTo: [...new Set(asked.flatMap((message) => message.referenceTaskIds))],
  };
}
