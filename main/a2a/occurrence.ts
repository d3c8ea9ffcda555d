import type { Task } from '@a2a-js/sdk';
import type { Question } from './question.ts';
import { isFromUser, stateOf } from './task.ts';

/**
 * What differs each time that a task asks, even in the same words. `carrierId` is the id of the message or
 * artifact that holds the question.
 */
export function occurrenceFacts(
  task: Task,
  question: Question | undefined,
  carrierId = task.status?.message?.messageId,
): unknown[] {
  // Without a timestamp, only the conversation's last turn tells one asking from the next.
  const when = task.status?.timestamp || task.history.findLast(isFromUser)?.messageId;
  return [stateOf(task), when, carrierId, question?.text, question?.basis];
}
