import type { Command } from 'commander';
import { safeJson, safeLine } from '../../shared/console/untrusted-text.ts';

const LINES_AT_ONCE = 500;

/** Prints `value` as one line of JSON under `--json`, else the lines that `describe` makes, as harmless text. */
export function print<Value>(
  command: Command,
  value: Value,
  describe: (value: Value) => string | string[],
): void {
  if (command.optsWithGlobals<{ json?: boolean }>().json)
    return void process.stdout.write(`${safeJson(value)}\n`);
  const lines = [describe(value)].flat();
  for (let start = 0; start < lines.length; start += LINES_AT_ONCE) {
    process.stdout.write(
      `${lines
        .slice(start, start + LINES_AT_ONCE)
        .map(safeLine)
        .join('\n')}\n`,
    );
  }
}

/** A remark for the person, kept off standard output so that `--json` stays parseable. */
export function remark(text: string): void {
  process.stderr.write(`${safeLine(text)}\n`);
}
