import type { Command } from 'commander';
import { safeJson, safeLine } from '../../shared/console/untrusted-text.ts';

/** Prints `value` as one line of JSON under `--json`, else the lines that `describe` makes, as harmless text. */
export function print<Value>(
  command: Command,
  value: Value,
  describe: (value: Value) => string | string[],
): void {
  const asJson = command.optsWithGlobals<{ json?: boolean }>().json;
  const text = asJson ? safeJson(value) : [describe(value)].flat().map(safeLine).join('\n');
  process.stdout.write(`${text}\n`);
}

/** A remark for the person, kept off standard output so that `--json` stays parseable. */
export function remark(text: string): void {
  process.stderr.write(`${safeLine(text)}\n`);
}
