import type { Act, Cancellation, Json, TaskState } from '../../../../shared/console/rows.ts';
import { accountName } from '../../../platform/account.ts';
import type { SourceMemory } from '../source.ts';

const PREFIX = 'task:';

/** What this console knows of a task and its server cannot give back. A task with a note is followed by id. */
export type Note = {
  stop?: Act;
  cancel?: { rowId: string; outcome: Cancellation; at: number; tries: number; detail: string };
  /** With the task's state and time when it was attested. */
  attestation?: { act: Act; credentials: boolean; state: TaskState; updatedAt: number };
  /** The attestation that the task went on to disprove. */
  contradiction?: Act & { heardAt: number };
  /** The last answer sent, and until when the task may still show its question without being listed again. */
  answer?: { occurrence: string; messageId: string; patientUntil: number };
  /** A LangGraph question, in A2A's JSON form, from the server's answer to the last message. */
  interrupt?: Json;
};

export class Notes {
  readonly #memory: SourceMemory;

  constructor(memory: SourceMemory) {
    this.#memory = memory;
  }

  get(taskId: string): Note {
    return (this.#memory.get(PREFIX + taskId) ?? {}) as Note;
  }

  has(taskId: string): boolean {
    return this.#memory.get(PREFIX + taskId) !== undefined;
  }

  add(taskId: string, change: Note): void {
    this.#memory.set(PREFIX + taskId, { ...this.get(taskId), ...change });
  }

  taskIds(): string[] {
    return this.#memory.keys(PREFIX).map((key) => key.slice(PREFIX.length));
  }
}

/** A plain server names nobody, so an act is recorded under this device's account. */
export function actNow(reason: string): Act {
  return { by: accountName(), at: Date.now(), reason };
}
