import type { JWK } from 'jose';
import type { Approval, OutboxRow, Source, TreeNode } from '../../shared/console/rows.ts';
import type { DevicePublicKey } from '../../shared/protocol/decisions.ts';
import type { AccessRow, EffectRow, Hold, NodeRow, RequestRow, Stop } from '../../shared/protocol/rows.ts';
import type { Counts } from '../../shared/record/counts.ts';
import type { Opened } from '../../shared/record/events.ts';
import type { Verdict } from '../../shared/record/facts.ts';
import type { Operation } from '../../shared/record/state.ts';
import type { Containment } from '../../shared/record/verdict.ts';
import type { Entry } from './chain.ts';

/** Verification works the findings out again, so any change in their shape needs a new format. */
export const REPORT_FORMAT = 'belay-report/1';

export type Subject = { operation: string } | { agent: string; since: number };

/** What a console has cached of one plain server. */
export interface Observed {
  source: Pick<Source, 'name' | 'url' | 'freshAt'>;
  nodes: TreeNode[];
  approvals: Approval[];
}

/** An entry that changed the verdict on the stopped work. */
export interface Turn {
  seq: number;
  at: number;
  verdict: Containment;
}

export interface Times {
  /** New work was refused from this moment on. */
  stoppedAt: number | null;
  /** When the first refused attempt was logged. */
  firstRefusalAt: number | null;
  /** Since when the stopped work has been contained without a break. */
  containedAt: number | null;
  reconciledAt: number | null;
  /** How often it was contained, and then no longer. */
  reopened: number;
}

export interface RefusedAttempts {
  at: number;
  nodeId: string;
  agent: string;
  count: number;
  detail: string;
}

export interface Receipt extends Pick<Opened, 'by' | 'expiresAt' | 'scopes' | 'limits'> {
  at: number;
}

export interface DecisionSignature {
  requestId: string;
  device: string;
  state: 'verified' | 'erased' | 'no-key';
}

interface Summary {
  verdict: Verdict;
  active: Counts;
  stopped: Counts;
  times: Times;
}

/** For an agent, the counts and rows are those of its tasks and everything below them. */
export interface OperationFindings extends Summary {
  id: string;
  title: string;
  agent: string;
  owner: string;
  head: { length: number; hash: string; signedAt: number; keyId: string };
  /** The first opened it, and each later one extended it. */
  receipts: Receipt[];
  stops: Stop[];
  holds: Hold[];
  turns: Turn[];
  refusedSinceStop: RefusedAttempts[];
  notes: Operation['notes'];
  signatures: DecisionSignature[];
  erasedEntries: number;
  nodes: NodeRow[];
  effects: EffectRow[];
  requests: RequestRow[];
}

/** Everything here follows from the signed entries. */
export interface Findings extends Omit<Summary, 'verdict'> {
  /** Null where no signed record is in the report. */
  verdict: Verdict | null;
  operations: OperationFindings[];
}

/** No signature covers these. */
interface Unsigned {
  madeAt: number;
  /** The console's name for the authority. */
  authority: string | null;
  /** Where a record contradicted what the console had seen of it. */
  conflicts: string[];
  access: AccessRow[];
  observed: Observed[];
  actions: OutboxRow[];
}

/** The JSON report. */
export interface ReportFile {
  format: typeof REPORT_FORMAT;
  subject: Subject;
  findings: Findings;
  unsigned: Unsigned;
  /** Not named `keys`, so that a report cannot be mistaken for a key set to trust. */
  signingKeys: JWK[];
  /** Each proves itself: the signed entries name a device by the thumbprint of its key. */
  deviceKeys: DevicePublicKey[];
  /** For each operation, a JWS over its id, length and last hash. */
  heads: string[];
  /** The entries of each operation in turn, in the order of `heads`. */
  events: Entry[];
}
