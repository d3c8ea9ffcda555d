import assert from 'node:assert/strict';
import { MAX_LIMITS } from '../../../shared/record/limits.ts';
import { startAgents } from '../agents.ts';
import type { Bench } from '../bench.ts';
import { beside, number } from '../figures.ts';
import { inParallel, lastSeenAlive, median, now, sample, spread, timed, waitFor } from '../measuring.ts';
import { startTemporal } from '../peers/temporal.ts';
import { stopAndConfirm } from '../stopping.ts';

const SERVERS = 4;

export async function* measure(bench: Bench) {
  const tasks = bench.size(1111);
  const name = `Stop until ${number(tasks)} live tasks have confirmed`;
  const belay = await guarded(bench, tasks);
  await bench.close();
  yield beside(name, 'ms', belay, { name: '`CancelTask` on each', value: await plain(bench, tasks) }, 2);
  await bench.close();
  if (bench.peers)
    yield beside(name, 'ms', belay, { name: 'Temporal', value: await terminate(bench, tasks) }, 50);
}

async function guarded(bench: Bench, tasks: number) {
  const authority = await bench.authority();
  const { agents, ask } = await startAgents(bench, SERVERS, authority);
  const child = (index: number) => ({ title: 'A part', agent: agents[index % SERVERS].name, scopes: ['*'] });
  const start = async ({ grant }, index: number) => (await agents[index % SERVERS].start('work', grant)).id;
  async function once() {
    const root = await authority.admin('openOperation', { ...child(0), limits: MAX_LIMITS });
    for (let level = [await start(root, 0)], left = tasks - 1; left > 0; left -= level.length) {
      const parents = level.flatMap((parent) => Array(10).fill(parent));
      const children = parents.map((parent, index) => ({ parent, ...child(index) }));
      level = await inParallel(await ask('delegate', children), start);
    }
    assert.equal(await ask('working'), tasks);
    const ms = await timed(() => stopAndConfirm(authority, root.id));
    assert.equal(await ask('working'), 0);
    await waitFor(async () => (await authority.status(root.id)).stopped.cancelAcknowledged === tasks, 50);
    return ms;
  }
  return median(await sample(5, once, 2));
}

async function plain(bench: Bench, tasks: number) {
  const { agents, ask } = await startAgents(bench, SERVERS);
  const owners = Array.from({ length: tasks }, (_none, index) => agents[index % SERVERS]);
  async function once() {
    const ids = await inParallel(owners, async (agent) => (await agent.start('work')).id);
    const ms = await timed(() => inParallel(ids, (id, index) => owners[index].cancel(id)));
    assert.equal(await ask('working'), 0);
    return ms;
  }
  return median(await sample(5, once, 2));
}

async function terminate(bench: Bench, tasks: number) {
  const temporal = await startTemporal(bench);
  const levels = String(tasks).length - 1;
  async function once(round: number) {
    const root = await temporal.start('tree', `tree-${round}`, levels);
    const leaves = Array.from({ length: 10 ** levels }, (_none, index) =>
      [root.workflowId, ...String(index).padStart(levels, '0').split('')].join('.'),
    );
    for (const leaf of leaves) await waitFor(() => temporal.isRunning(leaf).catch(() => false), 200);
    const [ms] = await Promise.all([
      lastSeenAlive(now(), spread(leaves), temporal.isRunning),
      root.terminate(),
    ]);
    return ms;
  }
  return median(await sample(3, once));
}
