import type { Approval } from '../../shared/console/rows.ts';
import { firstLine } from '../ui/clip.ts';

/** The first line of the question. */
export function headline({ proposal, question }: Pick<Approval, 'proposal' | 'question'>): string {
  return firstLine(question) || (proposal?.action ?? 'A request with no text');
}
