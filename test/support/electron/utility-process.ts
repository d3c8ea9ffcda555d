import { type ChildProcess, fork } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import type { MessagePort } from 'node:worker_threads';
import type { UtilityProcess } from 'electron';

/** What crosses between the two processes: a message for `parentPort`, or traffic on a numbered port. */
export type Envelope =
  | { kind: 'parent'; data: unknown; ports: number[] }
  | { kind: 'port'; port: number; data: unknown }
  | { kind: 'close'; port: number };

/** A real child process that offers what Electron's utility process does. */
export class StandInUtilityProcess extends EventEmitter implements Pick<UtilityProcess, 'kill'> {
  readonly child: ChildProcess;
  readonly #ports: MessagePort[] = [];

  constructor(modulePath: string) {
    super();
    this.child = fork(modulePath, {
      execArgv: ['--import', join(import.meta.dirname, 'parent-port.ts')],
      serialization: 'advanced',
    });
    this.child.on('message', (envelope: Envelope) => {
      if (envelope.kind === 'parent') this.emit('message', envelope.data);
      else if (envelope.kind === 'port') this.#ports[envelope.port]?.postMessage(envelope.data);
    });
    this.child.on('exit', (code) => {
      for (const port of this.#ports) port.close();
      this.emit('exit', code ?? 1);
    });
  }

  kill(): boolean {
    return this.child.kill();
  }

  postMessage(data: unknown, transfer: MessagePort[] = []): void {
    const ports = transfer.map((port) => this.#ports.push(port) - 1);
    this.#send({ kind: 'parent', data, ports });
    for (const port of ports) {
      this.#ports[port]?.on('message', (message) => this.#send({ kind: 'port', port, data: message }));
      this.#ports[port]?.on('close', () => this.#send({ kind: 'close', port }));
    }
  }

  /** As in Electron, a message to a dead process is lost without an error. */
  #send(envelope: Envelope): void {
    this.child.send(envelope, () => {});
  }
}
