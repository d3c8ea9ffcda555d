import { Part, TaskState } from '@a2a-js/sdk';
import type { TaskStatus } from '@a2a-js/sdk';
import { AgentEvent, DefaultExecutionEventBus } from '@a2a-js/sdk/server';
import type {
  AgentExecutionEvent,
  AgentExecutor,
  ExecutionEventBus,
  RequestContext,
} from '@a2a-js/sdk/server';
import type { RunEnding } from '../../../shared/record/facts.ts';
import { TranscriptKeeper } from '../../client/transcript.ts';
import { hasCode, messageOf } from '../core/errors.ts';
import type { GuardError } from '../core/errors.ts';
import type { Guard, OpenRun } from '../core/guard.ts';
import type { Run } from '../core/run.ts';
import { agentMessage, notedStatus, schemaOf, textOf, withNote } from './extension.ts';
import type { Note } from './extension.ts';
import { endingOf, isOver, isParked } from './states.ts';

const RUN = Symbol('Belay run');
const MAX_QUESTION_LENGTH = 20_000;

/** The run that an executor was called in. */
export function runOf(request: RequestContext): Run {
  const { [RUN]: run } = request as { [RUN]?: Run };
  if (!run) throw new Error('This executor is not guarded. Serve it with a GuardedRequestHandler.');
  return run;
}

/** Sets a task's status. A stream has to begin with the task itself, so `announced` says whether it has. */
export function publishStatus(
  { taskId, contextId, task, userMessage }: RequestContext,
  bus: ExecutionEventBus,
  status: TaskStatus,
  announced: boolean,
): void {
  const fresh = { id: taskId, contextId, history: [userMessage], artifacts: [], metadata: undefined };
  if (!announced) bus.publish(AgentEvent.task({ ...(task ?? fresh), status }));
  bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status, metadata: undefined }));
}

/** One call of `execute`. The executor publishes to a bus of its own, and the guard passes its events on. */
export class Execution {
  readonly #request: RequestContext;
  readonly #bus: ExecutionEventBus;
  readonly #open: OpenRun;
  readonly #guard: Guard;
  readonly #keeper: TranscriptKeeper;
  readonly #innerBus = new DefaultExecutionEventBus();
  /** Events wait here, in order, while a question is being registered. */
  #passing: Promise<void> = Promise.resolve();
  /** Settles once callers have been told of a cancellation. */
  #telling: Promise<void> | undefined;
  #announced = false;
  #state: TaskState | undefined;

  constructor(request: RequestContext, bus: ExecutionEventBus, open: OpenRun, guard: Guard) {
    this.#request = Object.assign(request, { [RUN]: open.run });
    this.#bus = bus;
    this.#open = open;
    this.#guard = guard;
    this.#keeper = new TranscriptKeeper(request);
    this.#innerBus.on('event', (event) => this.#enqueue(() => this.#pass(event)));
    this.#innerBus.on('finished', () => this.#enqueue(() => this.#passFinished()));
  }

  get isParked(): boolean {
    return isParked(this.#state);
  }

  abort(reason: GuardError): void {
    this.#open.abort(reason);
  }

  /** Resolves, and reports the run's return, only when the executor has really returned. */
  async complete(executor: AgentExecutor): Promise<RunEnding> {
    const { signal } = this.#open.run;
    const cancel = (): void => void this.#cancel(executor);
    signal.addEventListener('abort', cancel);
    let failure: { error: unknown } | undefined;
    try {
      if (signal.aborted) cancel();
      else await executor.execute(this.#request, this.#innerBus);
    } catch (error) {
      failure = { error };
    }
    await this.#passing;
    signal.removeEventListener('abort', cancel);
    const { awaiting } = this.#open.run;
    if (awaiting) {
      const note = { requestId: awaiting.requestId, gated: true } as const;
      this.#set(TaskState.TASK_STATE_INPUT_REQUIRED, awaiting.message, note);
    } else if (failure && hasCode(failure.error, 'rejected')) {
      this.#set(TaskState.TASK_STATE_REJECTED, failure.error.message, { code: 'rejected' });
    } else if (failure && !signal.aborted) {
      this.#open.finish('failed');
      throw failure.error;
    }
    if (awaiting || !this.isParked) await this.#share();
    // A parked task outlasts a shutdown or a lapsed lease, but not a stop.
    if (this.isParked && hasCode(signal.reason, 'stopped', 'expired', 'quarantined')) cancel();
    const ending = this.#ending();
    this.#open.finish(ending);
    await this.#telling;
    return ending;
  }

  #share(): Promise<void> {
    return this.#open.share(() => this.#keeper.transcript());
  }

  #ending(): RunEnding {
    const before = this.#request.task?.status?.state;
    // The record keeps a task's first final state, so a follow-up to a working task must not invent one.
    const unstated = before === undefined || isParked(before) ? 'completed' : 'input-required';
    return endingOf(this.#state ?? before) ?? unstated;
  }

  /** The executor's own `cancelTask` is called too, since existing code knows no signal. */
  async #cancel(executor: AgentExecutor): Promise<void> {
    const { code, message } = this.#open.run.signal.reason as GuardError;
    if (!isOver(this.#state)) {
      this.#state = TaskState.TASK_STATE_CANCELED;
      const tell = (): void => this.#publish(TaskState.TASK_STATE_CANCELED, message, { code });
      this.#telling = this.#guard.takeTurn().then(tell);
    }
    try {
      await executor.cancelTask(this.#request.taskId, this.#innerBus);
    } catch (error) {
      this.#guard.warn(`The executor did not cancel task ${this.#request.taskId}: ${messageOf(error)}`);
    }
  }

  #set(state: TaskState, text: string, note: Note): void {
    if (isOver(this.#state)) return;
    this.#state = state;
    this.#publish(state, text, note);
  }

  #publish(state: TaskState, text: string, note: Note): void {
    publishStatus(this.#request, this.#bus, notedStatus(this.#request, state, text, note), this.#announced);
    this.#announced = true;
  }

  #enqueue(step: () => void | Promise<void>): void {
    this.#passing = this.#passing.then(step).catch((error: unknown) => this.#guard.warn(messageOf(error)));
  }

  async #pass(event: AgentExecutionEvent): Promise<void> {
    this.#keeper.note(event);
    const passed = await this.#registerQuestion(event);
    const state = stateAfter(passed);
    const overrulesGate = this.#open.run.awaiting && endingOf(state);
    if (isOver(this.#state) || overrulesGate) return;
    this.#announced = true;
    this.#state = state ?? this.#state;
    this.#bus.publish(passed);
  }

  #passFinished(): void {
    if (this.#open.run.awaiting) return;
    if (this.#telling) this.#telling = this.#telling.then(() => this.#bus.finished());
    else this.#bus.finished();
  }

  /** When the executor parks by itself, its question joins the approval queue before any caller sees it. */
  async #registerQuestion(event: AgentExecutionEvent): Promise<AgentExecutionEvent> {
    if (event.kind !== 'task' && event.kind !== 'statusUpdate') return event;
    const { run } = this.#open;
    const { status } = event.data;
    // A follow-up usually begins by publishing the task as it stands, old question and all.
    const isEcho = event.kind === 'task' && status?.state === this.#request.task?.status?.state;
    if (!status || !isParked(status.state) || isEcho || run.awaiting) return event;
    const message = status.message ?? agentMessage(this.#request, 'The agent is waiting for an answer.');
    try {
      const question = textOf(message) || JSON.stringify(message.parts.map((part) => Part.toJSON(part)));
      await this.#share();
      const requestId = await run.ask({
        question: question.slice(0, MAX_QUESTION_LENGTH).toWellFormed(),
        schema: schemaOf(message),
      });
      const noted = { ...status, message: withNote(message, { requestId }) };
      return { ...event, data: { ...event.data, status: noted } } as AgentExecutionEvent;
    } catch (error) {
      if (!run.signal.aborted)
        this.#guard.warn(`A question did not reach the approval queue: ${messageOf(error)}`);
      return event;
    }
  }
}

function stateAfter(event: AgentExecutionEvent): TaskState | undefined {
  if (event.kind === 'message') return TaskState.TASK_STATE_COMPLETED;
  return event.kind === 'artifactUpdate' ? undefined : event.data.status?.state;
}
