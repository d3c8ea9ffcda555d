import type { Effect, TreeNode } from '../../shared/console/rows.ts';
import { tally } from '../../shared/console/tally.ts';
import type { Counts } from '../../shared/record/counts.ts';
import type { Verdict } from '../../shared/record/facts.ts';
import { verdictOf } from '../../shared/record/verdict.ts';
import { approvalsOf } from './approvals.ts';
import type { ApprovalLine } from './approvals.ts';
import { sumOf } from './findings.ts';
import type { Report } from './report.ts';

/** The signed findings and the plain servers' word side by side, as a reader wants them. */
export interface Overview extends Report {
  verdict: Verdict;
  active: Counts;
  stopped: Counts;
  /** Here a row's `sourceId` is the name of its source. */
  tasks: Map<string, TreeNode>;
  effects: Effect[];
  approvals: ApprovalLine[];
  plainTasks: number;
}

export function overviewOf(report: Report): Overview {
  const { findings, unsigned } = report.file;
  const sourceId = unsigned.authority ?? '';
  const governed = findings.operations.flatMap(({ nodes }) => nodes.map((node) => ({ ...node, sourceId })));
  const plain = unsigned.observed.flatMap(({ source, nodes }) =>
    nodes.map((node) => ({ ...node, sourceId: source.name })),
  );
  const { active, stopped } = sumOf([findings, tally(plain, [])]);
  const effects = findings.operations.flatMap((operation) =>
    operation.effects.map((effect) => ({ ...effect, sourceId })),
  );
  return {
    ...report,
    verdict: verdictOf(active, stopped, findings.verdict === 'held'),
    active,
    stopped,
    tasks: new Map([...governed, ...plain].map((task) => [task.id, task])),
    effects,
    approvals: approvalsOf(report.file, effects),
    plainTasks: plain.length,
  };
}
