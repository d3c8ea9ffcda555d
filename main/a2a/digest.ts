import { hash } from 'node:crypto';

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).toSorted(([one], [other]) => (one < other ? -1 : 1)));
}

/**
 * Key order does not count, because some servers write maps in a new order each time. This is not RFC 8785,
 * which refuses values that a server can send, such as half a surrogate pair.
 */
export function digestOf(...values: unknown[]): string {
  return hash('sha256', JSON.stringify(values, sortKeys));
}
