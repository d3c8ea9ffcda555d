import { decodeJwt } from 'jose';
import type { JWK } from 'jose';
import type { Verdict } from '../../shared/record/facts.ts';
import { examine } from './findings.ts';
import type { Examined } from './findings.ts';
import { conflictsOf, signerOf, thumbprintOf } from './pins.ts';
import type { Pin } from './pins.ts';
import type { SavedReport } from './read-report.ts';
import type { DecisionSignature, Subject } from './report-file.ts';
import type { SignedRecord, VerifiedHead } from './verify-record.ts';

/** An entry is dated before its commit, and replicas' clocks differ, so a head may miss one just older. */
const SIGNING_SLACK_MS = 60_000;

export interface Trust {
  /** A key that the person gave. It takes the place of the pinned keys, and seen heads still count. */
  given?: { keys: JWK[] } | { thumbprint: string };
  pins: Pin[];
}

export interface TrustedKey {
  thumbprint: string;
  trust: 'given' | 'pinned';
  /** The source that it is pinned for. */
  source?: string;
}

export interface Verification {
  subject: Subject;
  verdict: Verdict | null;
  attestedNodes: number;
  keys: TrustedKey[];
  heads: VerifiedHead[];
  erasedEntries: number;
  receipts: number;
  decisions: Record<DecisionSignature['state'], number>;
  /** Heads that this console saw: those in the report's chains, and those that came after it. */
  seenHeads: { matched: number; later: number };
  /** Rows that no signature covers. */
  unsigned: { gatewayCalls: number; plainTasks: number; consoleActions: number };
}

/** Needs no network. Throws, with the first thing that is wrong. */
export async function verifyReport(report: SavedReport, trust: Trust): Promise<Verification> {
  const records = recordsOf(report);
  const trusted = trustedKeys(report, trust);
  const keys = { trusted: trusted.map(({ key }) => key), devices: report.deviceKeys };
  const { examined, findings } = await examine(report.subject, records, keys);
  const difference = firstDifference(report.findings, findings);
  if (difference) {
    throw new Error(`${['findings', ...difference].join('.')} does not follow from the signed entries.`);
  }
  const conflicts = examined.flatMap(({ record, head }) =>
    trust.pins.flatMap((pin) => conflictsOf(record, head, pin, head.signedAt - SIGNING_SLACK_MS)),
  );
  if (conflicts[0]) throw new Error(conflicts[0]);
  const { conflicts: noted, access, observed, actions } = report.unsigned;
  if (noted[0]) throw new Error(`The console that made this report noted a conflict: ${noted[0]}`);
  const signers = new Set(examined.map(({ head }) => head.keyId));
  return {
    subject: report.subject,
    verdict: findings.verdict,
    attestedNodes: findings.stopped.attested,
    keys: trusted.map(({ how }) => how).filter(({ thumbprint }) => signers.has(thumbprint)),
    heads: examined.map(({ head }) => head),
    ...totals(examined, trust.pins),
    unsigned: {
      gatewayCalls: access.length,
      plainTasks: observed.flatMap(({ nodes }) => nodes).length,
      consoleActions: actions.length,
    },
  };
}

/** Each head says how many entries are its own, and its signature then shows whether that is true. */
function recordsOf({ heads, events }: SavedReport): SignedRecord[] {
  if (heads.length === 0) {
    throw new Error('Nothing in this report is signed. What a plain server says cannot be verified.');
  }
  let end = 0;
  return heads.map((head, index) => {
    const start = end;
    end = index === heads.length - 1 ? events.length : start + Number(decodeJwt(head).length);
    return { head, events: events.slice(start, end) };
  });
}

/** The report's own key counts only where it matches a thumbprint that came from elsewhere. */
function trustedKeys(report: SavedReport, { given, pins }: Trust): { key: JWK; how: TrustedKey }[] {
  const signer = signerOf(report.heads[0] ?? '');
  if (!given) {
    const pinned = pins.flatMap(({ source, keys }) =>
      keys.map((key) => ({ key, how: { thumbprint: thumbprintOf(key), trust: 'pinned' as const, source } })),
    );
    if (pinned.length > 0) return pinned;
    throw new Error(
      'There is no key to trust: none is pinned here, and the key inside a report proves nothing. ' +
        `The report names ${signer}. Get the key or its thumbprint from whoever runs the authority, ` +
        'and pass it with --key.',
    );
  }
  const keys =
    'keys' in given ? given.keys : report.signingKeys.filter((key) => thumbprintOf(key) === given.thumbprint);
  if (keys.length === 0)
    throw new Error(`The given key is not in the report, which names ${signer} as its signer.`);
  return keys.map((key) => ({ key, how: { thumbprint: thumbprintOf(key), trust: 'given' } }));
}

/** The path to the first place where they differ. A member that is undefined is one that JSON leaves out. */
function firstDifference(stated: unknown, derived: unknown): string[] | undefined {
  if (typeof stated !== 'object' || typeof derived !== 'object' || !stated || !derived) {
    return stated === derived ? undefined : [];
  }
  if (Array.isArray(stated) !== Array.isArray(derived)) return [];
  const [one, other] = [stated, derived] as [Record<string, unknown>, Record<string, unknown>];
  for (const key of Object.keys(other)) {
    const below = firstDifference(one[key], other[key]);
    if (below) return [key, ...below];
  }
  const added = Object.keys(one).find((key) => !Object.hasOwn(other, key));
  return added === undefined ? undefined : [added];
}

function totals(
  examined: Examined[],
  pins: Pin[],
): Pick<Verification, 'erasedEntries' | 'receipts' | 'decisions' | 'seenHeads'> {
  const sum = { erasedEntries: 0, receipts: 0 };
  const decisions = { verified: 0, erased: 0, 'no-key': 0 };
  const seenHeads = { matched: 0, later: 0 };
  for (const { head, findings } of examined) {
    sum.erasedEntries += findings.erasedEntries;
    sum.receipts += findings.receipts.length;
    for (const { state } of findings.signatures) decisions[state]++;
    for (const { length } of pins.flatMap((pin) => pin.headsOf(head.operation))) {
      seenHeads[length > head.length ? 'later' : 'matched']++;
    }
  }
  return { ...sum, decisions, seenHeads };
}
