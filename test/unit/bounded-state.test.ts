import { expect, test } from 'vitest';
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
