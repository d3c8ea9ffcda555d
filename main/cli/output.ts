import type { Command } from 'commander';
import { safeLine } from '../../shared/console/untrusted-text.ts';

/** Prints `value` as one line of JSON under `--json`, else the lines that `describe` makes, as harmless text. */
export function print<Value>(
  command: Command,
  value: Value,
  describe: (value: Value) => string | string[],
): void {
  const asJson = command.optsWithGlobals<{ json?: boolean }>().json;
  const text = asJson ? terminalSafeJson(value) : [describe(value)].flat().map(safeLine).join('\n');
  process.stdout.write(`${text}\n`);
}

/** A remark for the person, kept off standard output so that `--json` stays parseable. */
export function remark(text: string): void {
  process.stderr.write(`${safeLine(text)}\n`);
}

/** JSON.stringify leaves C1 controls and bidirectional marks raw, and a terminal obeys them. */
function terminalSafeJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u007f-\u009f\p{Bidi_Control}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
