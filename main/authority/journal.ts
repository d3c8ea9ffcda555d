import type * as z from 'zod';
import type { observedDecision } from '../../shared/protocol/decisions.ts';
import type { TaskState } from '../../shared/record/facts.ts';

/** What the authority hears of plain servers. It is chained like the rest, and authorises nothing. */
export const JOURNAL_STREAM = 'journal';

type Observed = z.output<typeof observedDecision>;

export type JournalEvent =
  /** `state` is what the authority then read, where it is configured to read that server. */
  | { type: 'task-pushed'; server: string; taskId: string; state?: TaskState }
  | (Pick<Observed, 'server' | 'taskId' | 'answer' | 'decidedAt' | 'deliveredAt'> & {
      type: 'decision-copied';
      by: string;
      content: Pick<Observed, 'question' | 'proposal' | 'text' | 'data'>;
    });
