import { safeJson } from '../../shared/console/untrusted-text.ts';

/** Indented down to the rows of a list, each of which is one line. It comes in pieces, since it can be huge. */
export function* renderJson(value: unknown, indent = '', key = ''): Generator<string, void, void> {
  const isList = Array.isArray(value);
  const members = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (members.length === 0) return yield safeJson(value);
  const inner = `${indent}  `;
  let before = isList ? '[' : '{';
  for (const [name, member] of members) {
    if (member === undefined) continue;
    yield `${before}\n${inner}${isList ? '' : `${safeJson(name)}: `}`;
    // An operation holds long lists of its own.
    if (isList && key !== 'operations') yield safeJson(member);
    else yield* renderJson(member, inner, name);
    before = ',';
  }
  yield `\n${indent}${isList ? ']' : '}'}${indent ? '' : '\n'}`;
}
