import stringWidth from 'string-width';
import type { Json } from '../../../shared/console/rows.ts';
import { safeLine } from '../../../shared/console/untrusted-text.ts';
import type { Phrase } from '../../../shared/console/wording.ts';
import { formatCount } from '../../../shared/console/wording.ts';

const LONGEST_CELL = 80;
const FIELD_WIDTH = 13;

export const NO_SOURCES = 'There are no sources yet. Add one with: belay sources add URL';

export function marked({ mark, label }: Phrase): string {
  return `${mark} ${label}`;
}

export function clip(text: string, longest = LONGEST_CELL): string {
  return text.length > longest ? `${text.slice(0, longest - 1).toWellFormed()}…` : text;
}

export function pretty(value: Json): string[] {
  return JSON.stringify(value, null, 2).split('\n');
}

/** Someone else's words. Each line is marked, so that it cannot pass for one of Belay's. */
export function quoted(text: string): string[] {
  return text.split(/\r?\n/).map((line) => `│ ${line}`);
}

/** A name and its lines, or nothing when there are none. */
export function field(name: string, value: string | string[] | false | null | undefined): string[] {
  return [value || []]
    .flat()
    .map((line, index) => `  ${(index === 0 ? name : '').padEnd(FIELD_WIDTH)} ${line}`);
}

/** Paragraphs with an empty line between them. */
export function paragraphs(...parts: string[][]): string[] {
  return parts.filter((part) => part.length > 0).flatMap((part, index) => (index > 0 ? ['', ...part] : part));
}

export function andMore(total: number, shown: number, where: string): string[] {
  return total > shown ? [`And ${formatCount(total - shown)} more, which ${where} lists.`] : [];
}

/** Columns as wide as what the terminal will show in them. The last cell of a row widens no column. */
export function table(heading: string[], rows: string[][]): string[] {
  const cells = [heading, ...rows].map((row) => row.map(safeLine));
  const cellWidths = cells.map((row) => row.slice(0, -1).map((cell) => stringWidth(cell)));
  const widths = heading.map((_, column) =>
    cellWidths.reduce((most, row) => Math.max(most, row[column] ?? 0), 0),
  );
  return cells.map((row, line) =>
    row
      .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - (cellWidths[line]?.[column] ?? 0)))
      .join('  ')
      .trimEnd(),
  );
}
