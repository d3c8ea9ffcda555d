import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { listen } from '../support/http-server.ts';

export const CONCURRENCY = 32;
const PATIENCE_MS = 300_000;

/** In milliseconds, on a clock that all processes of the machine share. */
export function now() {
  return Number(process.hrtime.bigint()) / 1e6;
}

export async function timed(work: () => Promise<unknown>) {
  const began = now();
  await work();
  return now() - began;
}

export function percentile(values: number[], percent: number) {
  if (values.length === 0) throw new Error('Nothing was measured.');
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
}

export function median(values: number[]) {
  return percentile(values, 50);
}

/** The results of `count` tries, after `warmUps` that do not count. */
export async function sample(count: number, once: (index: number) => Promise<unknown>, warmUps = 0) {
  const results = [];
  for (let index = 0; index < warmUps + count; index++) results.push(await once(index));
  return results.slice(warmUps);
}

export function inParallel(items, work) {
  return pLimit(CONCURRENCY).map(items, work);
}

export async function waitFor(condition: () => unknown, pauseMs = 5) {
  const deadline = now() + PATIENCE_MS;
  while (!(await condition())) {
    if (now() > deadline) throw new Error(`Gave up waiting for ${condition}`);
    await sleep(pauseMs);
  }
}

/** How long after `began` one of the items was last seen alive. The true time is no shorter. */
export async function lastSeenAlive(began: number, items, isAlive) {
  let seenAt = began;
  for (const item of items) {
    await waitFor(async () => {
      const askedAt = now();
      if (!(await isAlive(item))) return true;
      seenAt = askedAt;
      return false;
    }, 50);
  }
  return seenAt - began;
}

/** About a hundred of the items, evenly spread. */
export function spread(items) {
  return items.filter((_item, index) => index % Math.ceil(items.length / 100) === 0);
}

/** Builds a tree of fan-out 10, a level at a time, and returns its deepest level. */
export async function growLevels(top, nodes: number, addChild) {
  let level = [top];
  for (let left = nodes - 1; left > 0; left -= level.length) {
    level = await inParallel(level.flatMap((parent) => Array(10).fill(parent)).slice(0, left), addChild);
  }
  return level;
}

export function residentMb(pid: number) {
  return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

/** User and system time of all its threads, which Linux counts in hundredths of a second. */
export function cpuMs(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

export async function freePort() {
  const { url, close } = await listen(() => {});
  await close();
  return new URL(url).port;
}
