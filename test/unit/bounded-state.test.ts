import { expect, test } from 'vitest';
import { sha256 } from '../../main/audit/chain.ts';
import { SNAPSHOT_FORMAT } from '../../main/authority/snapshots/format.ts';
import { histogramOf } from '../../shared/record/activity.ts';
import { apply, createOperation } from '../../shared/record/apply/index.ts';
import { armDeadlines, dueEvents } from '../../shared/record/deadlines.ts';
import { DEFAULT_LIMITS } from '../../shared/record/limits.ts';

const node = 'op_a';

function open() {
  const terms = { scopes: [], expiresAt: 1e12, limits: DEFAULT_LIMITS, leaseSeconds: 1e6 };
  const operation = createOperation({ type: 'opened', node, agent: 'a', owner: 'o', by: 'o', ...terms }, 0);
  armDeadlines(operation, 0);
  return operation;
}

test('the state does not grow with the log, and still knows when entries came and what is due', () => {
  const operation = open();
  apply(operation, { type: 'run-opened', node, run: 'open' }, 0);
  for (let second = 0; second < 20_000; second++) {
    apply(operation, { type: 'run-opened', node, run: 'brief' }, second * 1000);
    apply(operation, { type: 'run-returned', node, run: 'brief', state: 'input-required' }, second * 1000);
  }
  expect(operation.deadlines.queue.length).toBeLessThan(200);
  expect([...dueEvents(operation, 2e9)]).toMatchObject([{ type: 'lease-lapsed', run: 'open' }]);
  expect(operation.activity.counts.size).toBeLessThanOrEqual(4000);
  expect(histogramOf(operation.activity, 0, 20_000_000, 2)).toEqual([20_002, 20_000]);
});

test('the format of snapshots is raised whenever the state gets other members', () => {
  const operation = open();
  const content = { args: null };
  apply(operation, { type: 'run-opened', node, run: 'r' }, 0);
  const [effect] = apply(operation, { type: 'effect-declared', node, effect: 'e', cost: 0, content }, 0);
  const [request] = apply(operation, { type: 'asked', node, request: 'r', deadline: 1, content }, 0);
  apply(operation, { type: 'credential-issued', node, credential: 'c', kind: 'unmanaged' }, 0);
  const { root } = operation;

  const members = [operation, root, effect, request, ...root.credentials, ...root.runs, root.active].map(
    Object.keys,
  );
  expect([SNAPSHOT_FORMAT, sha256(members.join()).slice(0, 12)]).toEqual([1, '1c251152eea3']);
});
