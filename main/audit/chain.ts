import { hash } from 'node:crypto';
import canonicalize from 'canonicalize';
import type { Json } from '../../shared/record/facts.ts';

/** What an entry's hash covers. */
export interface Link<Event = { type: string }> {
  stream: string;
  seq: number;
  at: number;
  /** The hash of the entry before, or empty in the first. */
  previous: string;
  event: Event;
  /** The digest of `erasable`, which the hash thus covers without containing it. */
  erasableDigest?: string;
}

export interface Erasable {
  salt: string;
  content: Json;
}

export interface Entry<Event = { type: string }> extends Link<Event> {
  hash: string;
  erasable?: Erasable;
}

/** A value's RFC 8785 form. */
export function canonical(value: unknown): string {
  return canonicalize(value) ?? 'null';
}

export function sha256(text: string): string {
  return hash('sha256', text, 'hex');
}

export function digestOf(value: unknown): string {
  return sha256(canonical(value));
}
