import type { Task } from '@a2a-js/sdk';
import { isFromUser, textOf } from '../task.ts';
import type { Answer, Question } from './dialect.ts';

export function inWords(answer: Answer, text: string): string {
  return { approve: 'approve', reject: `reject: ${text}`, reply: text }[answer];
}

/** Any parked task. Some servers put the question in the history and leave the status bare. */
export function genericText({ status, history }: Task): Question {
  const last = history.at(-1);
  const text = textOf(status?.message ?? (last && !isFromUser(last) ? last : undefined));
  return {
    dialect: 'text',
    text,
    answers: ['approve', 'reject', 'reply'],
    guessed: true,
    basis: text,
    content: (answer, said) => ({ parts: [{ text: inWords(answer, said) }] }),
  };
}
