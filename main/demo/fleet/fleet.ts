import { Churn } from './churn.ts';
import type { Crew, Worker } from './crew.ts';
import { AGENTS, BIG_JOB, jobOf } from './names.ts';
import { growTree } from './tree.ts';
import type { Shape } from './tree.ts';
import { plantOrphan, TROUBLES } from './trouble.ts';
import type { Trouble } from './trouble.ts';

const HOUR_MS = 3_600_000;

export interface FleetPlan {
  /** Of the big operation. */
  nodes: number;
  operations?: number;
  shape?: Shape;
  /** Node updates a second, all in the big operation. */
  rate?: number;
}

/** The ids of the big operation, of its one orphan, and of the operation that has each other trouble. */
export type FleetIds = Record<'big' | 'orphan' | Trouble, string>;

export interface Fleet {
  ids: FleetIds;
  /** Of the big operation. */
  root: Worker;
  churn: Churn;
}

/** Resolves when the fleet is in place. It stays busy until the crew closes. */
export async function launchFleet(crew: Crew, plan: FleetPlan): Promise<Fleet> {
  const { nodes, operations = 300, shape, rate = 2000 } = plan;
  await crew.hire(AGENTS);
  const big = await growTree(crew, BIG_JOB, nodes - 2, shape);
  const [above = big.root] = big.leaves.splice(Math.floor(big.leaves.length * 0.7), 1);
  const ids = { big: big.root.id, orphan: (await plantOrphan(crew, above)).id } as FleetIds;
  const busy = await finishSome(crew, big.leaves);

  const troubles = Object.keys(TROUBLES) as Trouble[];
  for (let index = 0; index < operations - troubles.length - 1; index++) await runOrdinary(crew, index);
  for (const trouble of troubles) ids[trouble] = (await TROUBLES[trouble](crew)).id;
  const churn = new Churn(crew, busy);
  if (rate > 0) void churn.run(rate);
  return { ids, root: big.root, churn };
}

/** One in six has finished, and one in ten has a side effect queued. */
async function runOrdinary(crew: Crew, index: number): Promise<void> {
  const job = jobOf(index);
  const { root, workers, leaves } = await growTree(crew, job, 2 + ((index * 13) % 29));
  if (index % 6 === 0) return crew.finish(workers, 'completed');
  await finishSome(crew, leaves);
  if (index % 10 !== 1) return;
  await crew.call('declareEffect', root.token, {
    action: 'Email the summary',
    scope: 'email:send:staff',
    args: { to: job.owner, subject: job.title },
    dueAt: Date.now() + HOUR_MS + index * 60_000,
  });
}

/** Completes three in five, and returns the rest. */
async function finishSome(crew: Crew, leaves: Worker[]): Promise<Worker[]> {
  const done = leaves.filter((_leaf, index) => (index * 37) % 101 < 60);
  await crew.finish(done, 'completed');
  return leaves.filter(({ token }) => token);
}
