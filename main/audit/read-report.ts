import { decodeJwt, decodeProtectedHeader } from 'jose';
import * as z from 'zod';
import { devicePublicKey } from '../../shared/protocol/decisions.ts';
import type { Entry } from './chain.ts';
import { REPORT_FORMAT } from './report-file.ts';

/** Twice what an agent's arguments can reach, which leaves room for what a report wraps around them. */
const MAX_DEPTH = 64;
const COLON = ':'.charCodeAt(0);
const QUOTE = '"'.charCodeAt(0);

// Not parsed into a copy: the hash must be checked against exactly what is in the file.
const entry = z.custom<Entry>(
  (value) => typeof (value as Partial<Entry> | null)?.stream === 'string',
  'is not an entry of a record',
);
const list = z.array(z.unknown());

/** Strict, so that nobody can add a member that looks as if it had been verified. */
const savedReport = z.strictObject({
  format: z.literal(REPORT_FORMAT),
  subject: z.union([
    z.strictObject({ operation: z.string() }),
    z.strictObject({ agent: z.string(), since: z.number() }),
  ]),
  findings: z.unknown(),
  unsigned: z.object({
    conflicts: z.array(z.string()),
    access: list,
    observed: z.array(z.object({ nodes: list })),
    actions: list,
  }),
  signingKeys: z.array(devicePublicKey),
  deviceKeys: z.array(devicePublicKey),
  heads: z.array(z.string().refine(isJws, 'is not a signed head')),
  events: z.array(entry),
});
export type SavedReport = z.output<typeof savedReport>;

export function readReport(text: string): SavedReport {
  const value = parse(text);
  const format = (value as { format?: unknown } | null)?.format;
  if (format !== REPORT_FORMAT) {
    throw new Error(
      typeof format === 'string' && format.startsWith('belay-report/')
        ? `This report has the format ${format}, and this Belay reads ${REPORT_FORMAT}. Verify it with the version that made it.`
        : 'This is not a Belay report. Make one with: belay report ID --format json',
    );
  }
  // JSON.parse keeps the last of two equal keys, where a person would read the first.
  if (membersWritten(text) !== membersKept(value)) throw new Error('A key appears twice in one object.');
  const { data, error } = savedReport.safeParse(value);
  if (data) return data;
  const issue = error.issues[0];
  throw new Error(`The report is damaged at ${issue?.path.join('.') || 'its top'}: ${issue?.message}.`);
}

function isJws(text: string): boolean {
  try {
    return Boolean(decodeProtectedHeader(text) && decodeJwt(text));
  } catch {
    return false;
  }
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(
      `The file is cut off, or is not JSON (${(error as Error).message}). Only the JSON report can be verified.`,
      { cause: error },
    );
  }
}

/** In valid JSON, each colon outside a string is one member. */
function membersWritten(text: string): number {
  let members = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === COLON) members++;
    else if (code === QUOTE) index = closingQuote(text, index);
  }
  return members;
}

function closingQuote(text: string, opening: number): number {
  for (let quote = text.indexOf('"', opening + 1); ; quote = text.indexOf('"', quote + 1)) {
    let before = quote - 1;
    while (text[before] === '\\') before--;
    if ((quote - before) % 2 === 1) return quote;
  }
}

function membersKept(value: unknown, depth = 0): number {
  if (typeof value !== 'object' || value === null) return 0;
  if (depth > MAX_DEPTH) throw new Error(`The report is nested more than ${MAX_DEPTH} deep.`);
  const members = Object.values(value);
  const own = Array.isArray(value) ? 0 : members.length;
  return members.reduce<number>((sum, member) => sum + membersKept(member, depth + 1), own);
}
