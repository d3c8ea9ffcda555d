import { readFileSync } from 'node:fs';
import { registerHooks } from 'node:module';

/** Faults that the checker must catch: the rule that each breaks, a source file, its text, and what replaces it. */
export const PLANTED_FAULTS = {
  'skipped-ancestor-check': [
    'promise 1',
    'shared/record/decide/admit.ts',
    'if (above.stop) refuseStopped',
    'if (above === node && above.stop) refuseStopped',
  ],
  'replayed-start-unchecked': [
    'promise 1',
    'shared/record/decide/effects.ts',
    'export function restart(effect: Effect): void {',
    'export function restart(effect: Effect): void { return;',
  ],
  'child-gains-scope': [
    'promise 2',
    'shared/record/decide/work.ts',
    "for (const scope of child.scopes) admitScope(node, scope, 'scopes');",
    '',
  ],
  'budget-not-shared': [
    'promise 2',
    'shared/record/decide/effects.ts',
    'above.work + wanted.cost',
    'node.work + wanted.cost',
  ],
  'one-slot-too-many': [
    'promise 2',
    'shared/record/decide/admit.ts',
    'above.slotsBelow >= above.limits.concurrency',
    'above.slotsBelow > above.limits.concurrency',
  ],
  'any-agent-claims': ['promise 3', 'shared/record/decide/work.ts', 'node.agent !== agent', 'false'],
  'lapse-confirms': [
    'promise 4',
    'shared/record/derive.ts',
    "node.runs.length === 0 && node.level === 'guarded'",
    "!isRunning(node) && node.level === 'guarded'",
  ],
  'timeout-means-failed': [
    'promise 4',
    'shared/record/deadlines.ts',
    "outcome: 'unknown', witness: 'clock'",
    "outcome: 'failed', witness: 'clock'",
  ],
  'lapsed-run-revives': ['promise 5', 'shared/record/decide/admit.ts', 'if (run.lapsed)', 'if (false)'],
  'lease-ignores-sleep': ['promise 5', 'main/guard/core/lease.ts', 'later.wall - earlier.wall', '0'],
  'done-relabelled': [
    'promise 6',
    'shared/record/decide/effects.ts',
    "if (effect.state === 'done') throw",
    'if (false) throw',
  ],
  'digest-ignored': ['promise 7', 'shared/record/decide/requests.ts', 'digest !== request.digest', 'false'],
  'quorum-of-one': ['promise 7', 'shared/record/decide/requests.ts', '.length >= count', '.length >= 1'],
  'revoked-device-decides': [
    'promise 7',
    'main/authority/api/handlers/decisions.ts',
    'if (device.revoked)',
    'if (false)',
  ],
  'agent-skips-gate': [
    'promise 7',
    'shared/record/decide/effects.ts',
    'gates.length === 0 && !wanted.approval',
    '!wanted.approval',
  ],
  'answer-before-commit': [
    'promise 8',
    'main/authority/ledger/ledger.ts',
    'await this.store.append(commit)',
    'void this.store.append(commit).catch(() => {})',
  ],
  'hold-not-inherited': [
    'hold',
    'shared/record/decide/admit.ts',
    'held ??= above.holds[0]?.reason',
    'held ??= node.holds[0]?.reason',
  ],
  'clock-step-restores-trust': [
    'quarantine',
    'shared/record/apply/work.ts',
    'Math.max(at, operation.updatedAt, node.distrustedSince ?? 0)',
    'at',
  ],
  'snapshot-misses-totals': [
    'snapshots',
    'main/authority/snapshots/unsaved.ts',
    'node; node = node.parent)',
    'node; node = null)',
  ],
  'cancels-never-chased': [
    'completion',
    'main/authority/containment/containment.ts',
    'operation.toCancel.size > 0',
    'false',
  ],
};

/** Rewrites a source file as this process loads it, so the product needs no hook. Returns the rule it breaks. */
export function plant(name) {
  const [rule, file, text, replacement] = PLANTED_FAULTS[name];
  const target = new URL(`../../${file}`, import.meta.url);
  const parts = readFileSync(target, 'utf8').split(text);
  if (parts.length !== 2)
    throw new Error(`To plant ${name}, ${file} must contain this once: ${text}\nUpdate planted-faults.ts.`);
  registerHooks({
    load: (url, context, next) =>
      url === target.href ? { ...next(url, context), source: parts.join(replacement) } : next(url, context),
  });
  return rule;
}
