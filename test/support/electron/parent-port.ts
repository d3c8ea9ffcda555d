// Loaded ahead of a utility process's entry, to give it Electron's `process.parentPort`.
import { EventEmitter } from 'node:events';
import type { MessagePortMain } from 'electron';
import type { Envelope } from './utility-process.ts';

/** Like Electron's ports, it wraps each message in an event and holds them until it is started. */
class Port extends EventEmitter implements Pick<MessagePortMain, 'start' | 'postMessage'> {
  readonly #wrap: (data: unknown) => Envelope;
  #held: unknown[] | undefined = [];

  constructor(wrap: (data: unknown) => Envelope) {
    super();
    this.#wrap = wrap;
  }

  postMessage(data: unknown): void {
    process.send?.(this.#wrap(data));
  }

  start(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const event of held) this.emit('message', event);
  }

  receive(data: unknown, ports: Port[] = []): void {
    if (this.#held) this.#held.push({ data, ports });
    else this.emit('message', { data, ports });
  }
}

const ports = new Map<number, Port>();
const parentPort = new Port((data) => ({ kind: 'parent', data, ports: [] }));
parentPort.once('newListener', () => setImmediate(() => parentPort.start()));

function openPort(id: number): Port {
  const port = new Port((data) => ({ kind: 'port', port: id, data }));
  ports.set(id, port);
  return port;
}

process.on('message', (envelope: Envelope) => {
  if (envelope.kind === 'parent') parentPort.receive(envelope.data, envelope.ports.map(openPort));
  else if (envelope.kind === 'port') ports.get(envelope.port)?.receive(envelope.data);
  else ports.get(envelope.port)?.emit('close');
});
process.on('disconnect', () => process.exit());
Object.assign(process, { parentPort });
