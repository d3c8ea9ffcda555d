import * as z from 'zod';
import { dataOf, textOf } from '../task.ts';
import type { Dialect } from './dialect.ts';
import { matching, proposalOf, replyPart, schemaIn } from './dialect.ts';

const suspension = z.object({
  suspendPayload: z.object({
    toolCallId: z.string(),
    toolName: z.string(),
    args: z.unknown().optional(),
    suspendPayload: z.unknown().optional(),
  }),
  resumeSchema: z.unknown().optional(),
});

/** Mastra: a tool that requires approval, or one that has suspended itself and defines its own answer. */
export const mastra: Dialect = ({ status }) => {
  const basis = dataOf(status?.message);
  const [found] = matching(suspension, basis);
  if (!found) return undefined;
  const call = found.suspendPayload;
  const isApproval = call.suspendPayload === undefined;
  return {
    dialect: 'mastra',
    // For an approval, Mastra's own text only says that input is required.
    text: isApproval ? '' : `${textOf(status?.message)}\n${JSON.stringify(call.suspendPayload)}`,
    proposal: proposalOf([{ name: call.toolName, args: call.args }]),
    ...(isApproval
      ? { answers: ['approve', 'reject'] }
      : { answers: ['approve', 'reject', 'reply'], guessed: true, schema: schemaIn(found.resumeSchema) }),
    basis,
    content: (answer, text) => ({
      parts: [answer === 'reply' ? replyPart(text) : { data: { approved: answer === 'approve' } }],
    }),
  };
};
