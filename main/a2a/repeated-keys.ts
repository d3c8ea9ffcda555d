import { A2aFailure } from './failure.ts';

const MAX_DEPTH = 128;
const REPEATED = ' (repeated key)';
/** A string, with its colon where it is a key, or a bracket. */
const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}[\]]/g;

/**
 * Parsers disagree on which of two equal keys counts, and `JSON.parse` drops one silently. This renames the
 * later one, so that both values reach the person who decides. Text that is not JSON comes back unchanged.
 */
export function markRepeatedKeys(text: string): string {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  const open: Set<string>[] = [];
  return text.replace(TOKEN, (token, quoted: string | undefined, colon: string | undefined) => {
    if (token === '{' || token === '[') open.push(new Set());
    else if (quoted === undefined) open.pop();
    if (open.length > MAX_DEPTH) {
      throw new A2aFailure('broken', `The server's answer is nested more than ${MAX_DEPTH} levels deep.`);
    }
    const keys = open.at(-1);
    if (!keys || quoted === undefined || colon === undefined) return token;
    const key = quoted.includes('\\') ? (JSON.parse(quoted) as string) : quoted.slice(1, -1);
    if (keys.has(key)) return `${JSON.stringify(key + REPEATED)}:`;
    keys.add(key);
    return token;
  });
}

/** Why a value may not be what the agent holds, or nothing if it is exact. */
export function inexactness(value: unknown): string | undefined {
  if (typeof value === 'number') {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER ? 'a number too large to read exactly' : undefined;
  }
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, member] of Object.entries(value)) {
    const fault = key.endsWith(REPEATED) ? 'a repeated key' : inexactness(member);
    if (fault) return fault;
  }
  return undefined;
}
