import type { Task } from '@a2a-js/sdk';
import { pastedUrl } from './address.ts';
import { A2aClient } from './client.ts';
import type { CallOptions } from './client.ts';
import { asFailure } from './failure.ts';
import type { A2aFailure } from './failure.ts';
import { stateOf } from './task.ts';

const READ_BACK_TIMEOUT_MS = 3000;

export interface CancelResult {
  /** Even `acknowledged` is only the server's word: the agent's code may still be running. */
  outcome: 'acknowledged' | 'refused' | 'unreachable';
  detail: string;
}

export interface CancelAttempt extends CancelResult {
  /** The task as the server showed it afterwards. */
  task?: Task;
  /** Why the request never reached the agent, if it did not. */
  unsent?: A2aFailure;
}

/** Asks a server to cancel one task. Never throws. */
export async function cancelTask(
  client: Pick<A2aClient, 'cancelTask' | 'getTask'>,
  taskId: string,
  options: CallOptions,
): Promise<CancelAttempt> {
  try {
    const task = await client.cancelTask(taskId, options);
    return { ...resultFromState(task), task };
  } catch (error) {
    const failure = asFailure(error);
    if (failure.unsent) return { ...resultFromFailure(failure), unsent: failure };
    // A cancel can hang or fail after it has worked, so the task's state is believed over the call.
    const timeoutMs = Math.min(READ_BACK_TIMEOUT_MS, options.timeoutMs ?? Infinity);
    const task = await client.getTask(taskId, { ...options, timeoutMs }).catch(() => undefined);
    return {
      ...(task && stateOf(task) === 'canceled' ? resultFromState(task) : resultFromFailure(failure)),
      task,
    };
  }
}

/** The same for an agent that is known only by its URL, all within `timeoutMs`. */
export async function cancelAtUrl(
  url: string,
  taskId: string,
  options: { signal?: AbortSignal; timeoutMs: number },
): Promise<CancelResult> {
  const deadline = AbortSignal.timeout(options.timeoutMs);
  const signal = options.signal ? AbortSignal.any([options.signal, deadline]) : deadline;
  let client: A2aClient | undefined;
  try {
    client = await A2aClient.connect({ settings: { url: pastedUrl(url).href }, secrets: {} }, options);
    const { outcome, detail } = await cancelTask(client, taskId, { ...options, signal });
    const late = outcome === 'unreachable' && deadline.aborted;
    return { outcome, detail: late ? `No answer in ${options.timeoutMs / 1000} s.` : detail };
  } catch (error) {
    return { outcome: 'unreachable', detail: asFailure(error).message };
  } finally {
    await client?.close();
  }
}

function resultFromState(task: Task): CancelResult {
  const state = stateOf(task);
  return state === 'canceled'
    ? { outcome: 'acknowledged', detail: 'The server says that the task is canceled.' }
    : { outcome: 'refused', detail: `The server took the request, but the task is ${state}.` };
}

function resultFromFailure(failure: A2aFailure): CancelResult {
  const saidNo = failure.declined || failure.kind === 'failed' || failure.kind === 'unauthenticated';
  return { outcome: saidNo ? 'refused' : 'unreachable', detail: failure.message };
}
