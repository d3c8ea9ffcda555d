import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestContext } from '@a2a-js/sdk/server';
import type { Delegation, Guard, GuardOptions, Run, Tickets } from '../../guard/index.ts';
import type { AgentName } from '../cast.ts';
import type { FarSide } from '../far-side.ts';

/** What the agents of one process share. */
export interface Surroundings {
  farSide: FarSide;
  tickets: Tickets;
  /** Sends a child task to another agent, under a grant. */
  delegate: (run: Run, child: Delegation & { agent: AgentName }, input?: object) => Promise<void>;
}

export interface Sample {
  description: string;
  compensations?: GuardOptions['compensations'];
  /** Returns the task's last words. */
  work(run: Run, request: RequestContext, guard: Guard): Promise<string>;
}

export function pause(run: Run, ms: number): Promise<void> {
  return sleep(ms, undefined, { signal: run.signal });
}

/** For an agent whose children work until someone stops them. */
export async function supervise(run: Run): Promise<never> {
  for (;;) await pause(run, 3_600_000);
}
