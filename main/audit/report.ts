import * as z from 'zod';
import type { OutboxRow } from '../../shared/console/rows.ts';
import { devicePublicKey } from '../../shared/protocol/decisions.ts';
import type { DevicePublicKey } from '../../shared/protocol/decisions.ts';
import type { AccessRow } from '../../shared/protocol/rows.ts';
import { examine } from './findings.ts';
import { conflictsOf, thumbprintOf } from './pins.ts';
import type { FetchedRecord, Pin } from './pins.ts';
import type { Replay } from './replay.ts';
import { REPORT_FORMAT } from './report-file.ts';
import type { Observed, ReportFile, Subject } from './report-file.ts';
import type { SignedRecord } from './verify-record.ts';

export interface ReportInput {
  subject: Subject;
  madeAt: number;
  authority?: {
    /** Read before the records were fetched. */
    pin: Pin;
    records: FetchedRecord[];
    access: AccessRow[];
    /** Where the devices' public keys come from. Nothing else in it enters the report. */
    directory?: FetchedRecord;
  };
  observed: Observed[];
  /** What this console was asked to do about the subject. */
  actions: OutboxRow[];
}

export interface Report {
  file: ReportFile;
  replays: Replay[];
}

const enrolment = z.object({ event: z.object({ publicKey: devicePublicKey }) });

/** Throws if a record is broken, or was not signed with the pinned key. */
export async function makeReport(input: ReportInput): Promise<Report> {
  const { subject, madeAt, authority, observed, actions } = input;
  const records = (authority?.records ?? []) as SignedRecord[];
  const devices = enrolledKeys(authority?.directory);
  const { examined, findings } = await examine(subject, records, {
    trusted: authority?.pin.keys ?? [],
    devices,
  });
  const deciders = new Set(
    findings.operations.flatMap(({ signatures }) => signatures.map(({ device }) => device)),
  );
  const nodeIds = new Set(findings.operations.flatMap(({ nodes }) => nodes.map(({ id }) => id)));
  const since = 'since' in subject ? subject.since : 0;
  const file: ReportFile = {
    format: REPORT_FORMAT,
    subject,
    findings,
    unsigned: {
      madeAt,
      authority: authority?.pin.source ?? null,
      conflicts: authority
        ? examined.flatMap(({ record, head }) => conflictsOf(record, head, authority.pin, Infinity))
        : [],
      access: (authority?.access ?? []).filter(({ nodeId, at }) => nodeIds.has(nodeId) && at >= since),
      observed,
      actions,
    },
    signingKeys: [...new Map(examined.map(({ key }) => [key.kid, key])).values()],
    deviceKeys: devices.filter((key) => deciders.has(thumbprintOf(key))),
    heads: records.map(({ head }) => head),
    events: records.flatMap(({ events }) => events),
  };
  return { file, replays: examined.map(({ replay }) => replay) };
}

function enrolledKeys(directory: FetchedRecord | undefined): DevicePublicKey[] {
  return (directory?.events ?? []).flatMap((entry) => enrolment.safeParse(entry).data?.event.publicKey ?? []);
}
