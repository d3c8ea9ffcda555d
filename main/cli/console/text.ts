import stringWidth from 'string-width';
import type { Json, Source } from '../../../shared/console/rows.ts';
import { safeLine } from '../../../shared/console/untrusted-text.ts';
import type { Phrase } from '../../../shared/console/wording.ts';
import { dataAge } from '../../../shared/console/wording-time.ts';
import { remark } from '../output.ts';

const LONGEST_CELL = 80;

export function marked({ mark, label }: Phrase): string {
  return `${mark} ${label}`;
}

export function clip(text: string, longest = LONGEST_CELL): string {
  return text.length > longest ? `${text.slice(0, longest - 1).toWellFormed()}…` : text;
}

export function compact(value: Json): string {
  return clip(JSON.stringify(value));
}

/** Columns as wide as what the terminal will show in them. */
export function table(heading: string[], rows: string[][]): string[] {
  const cells = [heading, ...rows].map((row) => row.map(safeLine));
  const last = heading.length - 1;
  const cellWidths = cells.map((row) => row.slice(0, last).map((cell) => stringWidth(cell)));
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

/** Cached rows never pass for live ones. */
export function remarkAge(sources: Source[]): void {
  if (sources.length === 0) return remark('There are no sources yet. Add one with: belay sources add URL');
  const ages = sources.map(({ name, freshAt, remaining }) => {
    return `${name}, ${dataAge(freshAt, Date.now())}${remaining > 0 ? ', still loading' : ''}`;
  });
  remark(`From the cache: ${ages.join('; ')}.`);
}
