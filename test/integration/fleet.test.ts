import { afterAll, beforeAll, expect, test } from 'vitest';
import { Crew } from '../../main/demo/fleet/crew.ts';
import { launchFleet } from '../../main/demo/fleet/fleet.ts';
import { BIG_JOB } from '../../main/demo/fleet/names.ts';
import { growTree } from '../../main/demo/fleet/tree.ts';
import { ADMIN_TOKEN, startTestAuthority } from '../support/authority.ts';

let authority, crew, ids, churn;
const status = (id) => authority.admin('status', undefined, id);

beforeAll(async () => {
  authority = await startTestAuthority();
  crew = new Crew(authority.url, ADMIN_TOKEN);
  ({ ids, churn } = await launchFleet(crew, { nodes: 1200, operations: 20, rate: 400 }));
});
afterAll(async () => {
  await crew.close();
  await authority.close();
});

test('the fleet has each kind of trouble, and one orphan', async () => {
  const big = await status(ids.big);
  expect(big.nodes).toHaveLength(1200);
  expect(big.nodes.filter(({ orphan }) => orphan).map(({ id }) => id)).toEqual([ids.orphan]);
  await expect.poll(async () => (await status(ids.lapsedLease)).active.silent).toBe(1);
  await expect.poll(async () => (await status(ids.refusals)).active.refusals).toBe(14);
  expect((await status(ids.budget)).active.effectsDone).toBe(4);
  expect((await status(ids.burst)).active.nodes).toBe(241);
  expect((await status(ids.unknownEffect)).active.effectsUnknown).toBe(1);
  expect((await status(ids.overdueApproval)).active.effectsAwaiting).toBe(1);
});

test('a simulated worker acts on an approval', async () => {
  const request = await authority.first('changes', ADMIN_TOKEN, ({ requests }) => requests[0]);
  await authority.decide(request.id, 'approve');
  await expect.poll(async () => (await status(ids.overdueApproval)).verdict).toBe('finished');
  expect((await status(ids.overdueApproval)).active.effectsDone).toBe(1);
});

test('a stop on the busy tree is confirmed by every worker', async () => {
  await expect.poll(() => churn.updates).toBeGreaterThan(600);
  await authority.admin('stop', { reason: 'A test' }, ids.big);
  await expect.poll(async () => (await status(ids.big)).verdict).toMatch(/contained|reconciled/);
});

test.for([
  ['balanced', 3],
  ['wide', 1],
  ['deep', 60],
  ['lopsided', 7],
])('a %s tree of 120 nodes is %i deep', async ([shape, depth]) => {
  const { nodes } = await status((await growTree(crew, BIG_JOB, 120, shape)).root.id);
  const depthOf = ({ parentId }) => (parentId ? 1 + depthOf(nodes.find(({ id }) => id === parentId)) : 0);
  expect(Math.max(...nodes.map(depthOf))).toBe(depth);
});
