import { requestState } from '../derive.ts';
import type { Asked, EffectDeclared, OperationEvent, Proposal } from '../events.ts';
import type { Answer } from '../facts.ts';
import { MAX_WAITING_REQUESTS_PER_NODE } from '../limits.ts';
import { Refusal } from '../refusal.ts';
import type { Node, Request } from '../state.ts';
import { refuseLimit, requireLiveRun, requireStanding } from './admit.ts';
import type { Gate } from './gates.ts';
import type { Holder } from './work.ts';

export interface AskingRules {
  gates: readonly Gate[];
  now: number;
  /** The id for the request, if one is made. */
  requestId: string;
  /** SHA-256 of a value's RFC 8785 form. */
  digestOf(value: unknown): string;
}

export interface Question {
  question: string;
  proposal?: Proposal;
  answers: Answer[];
}

/** Allowed under a hold: a question is no new work, and the task must be able to park. */
export function ask({ node, runId }: Holder, question: Question, rules: AskingRules): OperationEvent[] {
  requireLiveRun(node, runId);
  return [register(node, question, undefined, node.expiresAt, rules)];
}

export function askApproval(
  node: Node,
  { effect, action, scope, content }: EffectDeclared,
  words: string | undefined,
  deadlineSeconds: number,
  rules: AskingRules,
): Asked {
  const question: Question = {
    question: words ?? `May ${node.agent} run ${action}?`,
    proposal: { action, scope, args: content.args },
    answers: ['approve', 'reject'],
  };
  return register(
    node,
    question,
    effect,
    Math.min(node.expiresAt, rules.now + deadlineSeconds * 1000),
    rules,
  );
}

function register(
  node: Node,
  asked: Question,
  effect: string | undefined,
  deadline: number,
  rules: AskingRules,
): Asked {
  const crowded =
    node.requests.length >= MAX_WAITING_REQUESTS_PER_NODE &&
    node.requests.filter((request) => requestState(request) === 'waiting').length >=
      MAX_WAITING_REQUESTS_PER_NODE;
  if (crowded) refuseLimit('requests', MAX_WAITING_REQUESTS_PER_NODE);
  const { question, proposal, answers } = asked;
  const digest = rules.digestOf({ id: rules.requestId, effectId: effect, question, proposal, deadline });
  const content = { question, digest, proposal: effect ? undefined : proposal };
  return { type: 'asked', request: rules.requestId, node: node.id, effect, answers, deadline, content };
}

export interface Ruling {
  digest: string;
  answer: Answer;
  text: string;
  by: string;
}

export function decide(request: Request, { digest, answer, text, by }: Ruling): OperationEvent[] {
  const { decision } = request;
  if (decision) {
    throw new Refusal('already_decided', `${decision.by} already answered: ${decision.answer}.`, {
      decision,
    });
  }
  requireStanding(request.node);
  const state = requestState(request);
  if (state === 'expired') throw new Refusal('expired', 'The deadline of this request has passed.');
  if (state === 'closed') throw new Refusal('finished', 'The agent is no longer asking this.');
  if (digest !== request.digest) {
    throw new Refusal('mismatch', 'This is not the request that you were shown.', { field: 'digest' });
  }
  if (!request.answers.includes(answer)) {
    throw new Refusal('invalid_request', `This request takes ${request.answers.join(' or ')}.`, {
      field: 'answer',
    });
  }
  if (answer !== 'approve' && text.trim() === '') {
    throw new Refusal('invalid_request', `To ${answer}, give some text.`, { field: 'text' });
  }
  return [{ type: 'answered', request: request.id, answer, text, by }];
}
