import * as z from 'zod';
import type { Json } from '../../../shared/record/facts.ts';
import { dataOf, isFromUser } from '../task.ts';
import type { Dialect } from './dialect.ts';
import { matching, proposalOf } from './dialect.ts';

const toolCall = z.looseObject({
  request: z.looseObject({ callId: z.string(), name: z.string(), args: z.unknown().optional() }),
  status: z.string(),
});

const TASK_MARKS = ['__persistedState', 'coderAgent'];

/** Gemini CLI reports each change of a tool call in its own message, and also parks after every turn. */
export const geminiCli: Dialect = ({ history, status, metadata }) => {
  const messages = [...history.filter((message) => !isFromUser(message)), status?.message];
  const latest = new Map(
    matching(toolCall, messages.flatMap(dataOf)).map((call) => [call.request.callId, call]),
  );
  if (latest.size === 0 && !TASK_MARKS.some((key) => metadata?.[key])) return undefined;
  const waiting = [...latest.values()].filter((call) => call.status === 'awaiting_approval');
  const requests = waiting.map((call) => call.request);
  return {
    dialect: 'gemini-cli',
    text: '',
    proposal: proposalOf(requests),
    answers: waiting.length > 0 ? ['approve', 'reject'] : [],
    basis: waiting as Json,
    content(answer) {
      const outcome = answer === 'approve' ? 'proceed_once' : 'cancel';
      return { parts: requests.map(({ callId }) => ({ data: { callId, outcome } })) };
    },
  };
};
