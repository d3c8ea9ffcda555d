import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Run as Admission } from '../../shared/protocol/routes.ts';
import { messageOf } from '../guard/core/errors.ts';
import type { Owner } from './task-client.ts';

/** A task that has not ended. */
export interface OpenTask extends Owner {
  id: string;
  contextId: string;
  /** The run that it is working in. */
  admission?: Admission;
  /** The occurrence of a question that this run has answered. The task may show it for a while yet. */
  answered?: string;
  /** The question that it is parked on. */
  asked?: { requestId: string; occurrence: string };
}

/** What a restarted proxy needs: one private file for each open task. Callers' headers never reach the disk. */
export class Memory {
  readonly #folder: string;
  readonly #warn: (message: string) => void;
  readonly #tasks = new Map<string, OpenTask>();
  readonly #writes = new Map<string, Promise<void>>();

  constructor(folder: string, warn: (message: string) => void) {
    this.#folder = folder;
    this.#warn = warn;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(folder).filter((each) => each.endsWith('.json'))) {
      try {
        const task = JSON.parse(readFileSync(join(folder, name), 'utf8')) as OpenTask;
        this.#tasks.set(task.id, task);
      } catch {
        warn(`${join(folder, name)} is damaged, so its task is no longer followed. Delete the file.`);
      }
    }
  }

  get(taskId: string): OpenTask | undefined {
    return this.#tasks.get(taskId);
  }

  all(): OpenTask[] {
    return [...this.#tasks.values()];
  }

  save(task: OpenTask): Promise<void> {
    this.#tasks.set(task.id, task);
    const text = JSON.stringify({ ...task, headers: undefined });
    // Not flushed: a file lost to a power cut only means that its question is asked again.
    return this.#write(task.id, (file) => writeFileAtomic(file, text, { mode: 0o600, fsync: false }));
  }

  async forget(taskId: string): Promise<void> {
    if (this.#tasks.delete(taskId)) await this.#write(taskId, (file) => rm(file, { force: true }));
  }

  async flush(): Promise<void> {
    await Promise.all(this.#writes.values());
  }

  /** A full disk costs the task its restart, never its supervision. */
  async #write(taskId: string, change: (file: string) => Promise<void>): Promise<void> {
    const file = join(this.#folder, `${createHash('sha256').update(taskId).digest('hex')}.json`);
    const write = Promise.resolve(this.#writes.get(taskId))
      .then(() => change(file))
      .catch((error: unknown) => this.#warn(`Task ${taskId} could not be saved: ${messageOf(error)}`));
    this.#writes.set(taskId, write);
    await write;
    if (this.#writes.get(taskId) === write) this.#writes.delete(taskId);
  }
}
