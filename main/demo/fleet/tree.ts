import { MAX_LIMITS } from '../../../shared/record/limits.ts';
import type { Crew, Worker } from './crew.ts';
import { helperOf } from './names.ts';
import type { Job } from './names.ts';

const LANES = 64;
const LONGEST_CHAIN = 60;

/** The number of each node's parent. The root is 0, and a parent comes before its children. */
const SHAPES = {
  balanced: (index: number): number => Math.floor((index - 1) / 10),
  wide: (): number => 0,
  deep: (index: number, nodes: number): number => Math.max(0, index - Math.ceil(nodes / LONGEST_CHAIN)),
  /** Each level is twice the size of the one above, and hangs from that level's first node. */
  lopsided: (index: number): number => (1 << Math.floor(Math.log2(index))) >> 1,
};
export type Shape = keyof typeof SHAPES;

export interface Tree {
  root: Worker;
  workers: Worker[];
  leaves: Worker[];
}

/** Opens an operation, and grows it until all of its `nodes` are working. */
export async function growTree(
  crew: Crew,
  job: Job,
  nodes: number,
  shape: Shape = 'balanced',
): Promise<Tree> {
  const { title, agent, owner } = job;
  const limits = { ...MAX_LIMITS, work: 100_000 };
  const root = await crew.open({ title, agent, owner, scopes: ['files:read:/*', 'email:send:*'], limits });
  const growing = [Promise.resolve(root)];
  const parents = new Set<Worker>();
  const grow = async (index: number): Promise<Worker> => {
    const parent = (await growing[SHAPES[shape](index, nodes)]) ?? root;
    parents.add(parent);
    return crew.delegate(parent, helperOf(index), `${job.part} ${index}`);
  };
  const lane = async (): Promise<void> => {
    while (growing.length < nodes) await growing[growing.push(grow(growing.length)) - 1];
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  const workers = await Promise.all(growing);
  return { root, workers, leaves: workers.filter((worker) => !parents.has(worker)) };
}
