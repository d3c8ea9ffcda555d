import { safeJson } from '../../shared/console/untrusted-text.ts';

/** Indented down to the rows of a list, each of which is one line. It comes in pieces, since it can be huge. */
export function* renderJson(value: unknown, indent = '', key = ''): Generator<string, void, void> {
  const inner = `${indent}  `;
  if (Array.isArray(value) && value.length > 0) {
    for (const [index, row] of value.entries()) {
      yield `${index === 0 ? '[' : ','}\n${inner}`;
      // An operation holds long lists of its own.
      if (key === 'operations') yield* renderJson(row, inner);
      else yield safeJson(row);
    }
    return yield `\n${indent}]`;
  }
  const members = Object.entries(typeof value === 'object' ? (value ?? {}) : {}).filter(
    ([, member]) => member !== undefined,
  );
  if (members.length === 0) return yield safeJson(value);
  for (const [index, [name, member]] of members.entries()) {
    yield `${index === 0 ? '{' : ','}\n${inner}${safeJson(name)}: `;
    yield* renderJson(member, inner, name);
  }
  yield `\n${indent}}${indent ? '' : '\n'}`;
}
