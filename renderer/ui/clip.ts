import { safeLine } from '../../shared/console/untrusted-text.ts';

const LONGEST_LINE = 200;

/** Someone else's text, cut before anything measures or lays it out. */
export function shortLine(text: string): string {
  return text.length > LONGEST_LINE ? `${safeLine(text.slice(0, LONGEST_LINE))}…` : safeLine(text);
}

/** The opening of a message, where its line breaks are not worth showing. */
export function gist(text: string): string {
  return text
    .slice(0, 2 * LONGEST_LINE)
    .replace(/[ \t\r\n]+/g, ' ')
    .trim();
}
