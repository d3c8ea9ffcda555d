import type { JWK } from 'jose';
import { effectRow, nodeRow, requestRow } from '../../shared/protocol/to-rows.ts';
import { addCounts, noCounts } from '../../shared/record/counts.ts';
import type { Counts } from '../../shared/record/counts.ts';
import { countsOf, isHeld } from '../../shared/record/derive.ts';
import { containmentOf, verdictOf } from '../../shared/record/verdict.ts';
import { thumbprintOf, verifyWith } from './pins.ts';
import { isErased, Replay } from './replay.ts';
import type { Findings, OperationFindings, Subject } from './report-file.ts';
import { verifyDecisions, verifyReceipts } from './signatures.ts';
import { overallTimes, timesOf } from './times.ts';
import type { SignedRecord, VerifiedHead } from './verify-record.ts';

/** A record that has been verified and replayed. */
export interface Examined {
  record: SignedRecord;
  head: VerifiedHead;
  key: JWK;
  replay: Replay;
  findings: OperationFindings;
}

interface Split {
  active: Counts;
  stopped: Counts;
}

export function sumOf(parts: Split[]): Split {
  const sum = { active: noCounts(), stopped: noCounts() };
  for (const { active, stopped } of parts) {
    addCounts(sum.active, active);
    addCounts(sum.stopped, stopped);
  }
  return sum;
}

/** Making a report and verifying one both come through here, so they cannot disagree. */
export async function examine(
  subject: Subject,
  records: SignedRecord[],
  keys: { trusted: JWK[]; devices: JWK[] },
): Promise<{ examined: Examined[]; findings: Findings }> {
  const deviceKeys = new Map(keys.devices.map((key) => [thumbprintOf(key), key]));
  const examined = new Map<string, Examined>();
  for (const record of records) {
    const { head, key } = await verifyWith(record, keys.trusted);
    if (examined.has(head.operation)) throw new Error(`The record of ${head.operation} appears twice.`);
    if ('operation' in subject && head.operation !== subject.operation) {
      throw new Error(
        `The report is about ${subject.operation}, and its record is that of ${head.operation}.`,
      );
    }
    const replay = await Replay.of(record.events, 'agent' in subject ? subject.agent : undefined);
    const findings = {
      ...summaryOf(replay),
      head: { length: head.length, hash: head.hash, signedAt: head.signedAt, keyId: head.keyId },
      receipts: await verifyReceipts(replay, key),
      signatures: await verifyDecisions(replay, deviceKeys),
      erasedEntries: record.events.filter(isErased).length,
      ...rowsOf(replay),
    };
    examined.set(head.operation, { record, head, key, replay, findings });
  }
  const all = [...examined.values()];
  return { examined: all, findings: overall(all.map(({ findings }) => findings)) };
}

type Rows = Pick<OperationFindings, 'nodes' | 'effects' | 'requests'>;
type Proof = Pick<OperationFindings, 'head' | 'receipts' | 'signatures' | 'erasedEntries'>;

function summaryOf(replay: Replay): Omit<OperationFindings, keyof Rows | keyof Proof> {
  const { operation, turns, refusedSinceStop } = replay;
  const tops = [...replay.tops.keys()];
  const { active, stopped } = sumOf(tops.map(countsOf));
  const held = tops.length > 0 && tops.every(isHeld);
  return {
    id: operation.id,
    title: operation.root.title,
    agent: operation.root.agent,
    owner: operation.owner,
    verdict: verdictOf(active, stopped, held),
    active,
    stopped,
    times: timesOf(turns, refusedSinceStop),
    turns,
    stops: replay.steps.flatMap(({ event }) =>
      event.type === 'stopped' ? (operation.nodes.get(event.node)?.stop ?? []) : [],
    ),
    holds: [...operation.holds.values()],
    notes: operation.notes,
    refusedSinceStop,
  };
}

function rowsOf(replay: Replay): Rows {
  const { operation } = replay;
  return {
    nodes: [...operation.nodes.values()].filter((node) => replay.watches(node)).map(nodeRow),
    effects: [...operation.effects.values()].filter(({ node }) => replay.watches(node)).map(effectRow),
    requests: [...operation.requests.values()]
      .filter(({ node }) => replay.watches(node))
      .map((request) => requestRow(operation, request)),
  };
}

function overall(operations: OperationFindings[]): Findings {
  const { active, stopped } = sumOf(operations);
  const held = operations.every(({ verdict }) => verdict !== 'running');
  const each = operations.map(({ times }) => times);
  return {
    verdict: operations.length > 0 ? verdictOf(active, stopped, held) : null,
    active,
    stopped,
    times: overallTimes(each, containmentOf(stopped) === 'reconciled'),
    operations,
  };
}
