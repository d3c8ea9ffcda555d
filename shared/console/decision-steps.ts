import { quorumProgress } from './quorum.ts';
import type { Approval, Effect, OutboxRow } from './rows.ts';
import type { Phrase } from './wording.ts';
import { ANSWER_GIVEN, effectWords, outboxWords, phrase } from './wording.ts';

export interface Step {
  name: 'Decided' | 'Delivered' | 'Executed';
  words: Phrase;
  at?: number;
  /** Someone's name or words. */
  note?: string;
}

const NOT_YET = phrase('Not yet', 'quiet', '○');

function decided({ decision }: Approval, row: OutboxRow | undefined): Step {
  if (decision) {
    const note = decision.text ? `${decision.by}: “${decision.text}”` : decision.by;
    return { name: 'Decided', words: phrase(ANSWER_GIVEN[decision.answer], 'good'), at: decision.at, note };
  }
  if (!row || !('requestId' in row.action)) return { name: 'Decided', words: NOT_YET };
  const { kind, text } = row.action;
  const words = phrase(`${ANSWER_GIVEN[kind]} on this device`, 'active');
  return { name: 'Decided', words, at: row.createdAt, note: text ? `“${text}”` : undefined };
}

/** A plain server can accept a message that its task then ignores. The row's detail says what was seen. */
function deliveredToPlain(row: OutboxRow): Step {
  const at = row.deliveredAt;
  if (row.detail === null) return { name: 'Delivered', words: phrase('The server took it', 'good'), at };
  const words = phrase('Delivered, but the task may not have taken it', 'warn', '!');
  return { name: 'Delivered', words, at, note: row.detail };
}

function delivered(approval: Approval, row: OutboxRow | undefined): Step {
  const name = 'Delivered';
  const arrived = row?.state === 'delivered';
  if (approval.resumedAt !== undefined)
    return { name, words: phrase('The agent has resumed', 'good'), at: approval.resumedAt };
  if (arrived && approval.level === 'observed') return deliveredToPlain(row);
  if (arrived && row.awaitsQuorum && !approval.decision) {
    const label =
      approval.state === 'waiting' ? 'Counted; waiting for other approvers' : 'Never: too few approved';
    return { name, words: phrase(label, 'warn', '○'), note: quorumProgress(approval) };
  }
  if (approval.level !== 'observed' && (approval.decision || arrived))
    return { name, words: phrase('Recorded; the agent has not resumed', 'warn', '○') };
  return { name, words: row ? outboxWords(row) : NOT_YET };
}

function executed(approval: Approval, effect: Effect | undefined): Step {
  const name = 'Executed';
  if (!effect) {
    const label = approval.effectId === undefined ? 'Not visible to Belay' : 'See the task';
    return { name, words: phrase(label, 'quiet') };
  }
  if (effect.state === 'awaiting-approval') return { name, words: NOT_YET };
  const words = effect.state === 'done' ? phrase('Done', 'good') : effectWords(effect, false);
  return { name, words, at: effect.updatedAt };
}

/** Three things that are easily taken for one. Each is claimed only on its own evidence. */
export function stepsOf(approval: Approval, row: OutboxRow | undefined, effect: Effect | undefined): Step[] {
  return [decided(approval, row), delivered(approval, row), executed(approval, effect)];
}
