import type { Notice } from './notices.ts';

const MOST_LINES = 10;

const WORDS: Record<Notice['kind'], (notice: Notice) => string> = {
  'containment-overdue': ({ operation, time }) => `Not contained: ${operation}, stopped at ${time}`,
  'deadline-near': ({ agent, operation, time }) =>
    `Expires at ${time}: a request from ${agent} in ${operation}`,
  'approval-waiting': ({ agent, operation }) => `Waiting for a decision: ${agent} in ${operation}`,
};

/** The form of a Slack incoming webhook. Titles are others' text, so they can mention and link nobody. */
export function slackMessage(notices: Notice[]): object {
  const order = Object.keys(WORDS);
  const worstFirst = notices.toSorted((one, other) => order.indexOf(one.kind) - order.indexOf(other.kind));
  const lines = worstFirst.slice(0, MOST_LINES).map((notice) => escape(WORDS[notice.kind](notice)));
  if (notices.length > MOST_LINES) lines.push(`and ${notices.length - MOST_LINES} more`);
  return { text: ['Belay', ...lines].join('\n'), mrkdwn: false, unfurl_links: false, parse: 'none' };
}

function escape(text: string): string {
  const plain = text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, ' ');
  return plain.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
