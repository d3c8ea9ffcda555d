import { join } from 'node:path';
import { type MessagePortMain, type UtilityProcess, utilityProcess } from 'electron';
import type { EngineOrder, EngineReport } from './channels.ts';

const RESTART_MS = 500;
/** An engine that keeps dying this soon after its start will not be cured by another. */
const SHORT_LIFE_MS = 10_000;
const MAX_SHORT_LIVES = 5;

export interface EngineEvents {
  /** Every port given to the engine is dead. Another engine follows. */
  onEnded(): void;
  onReport(report: EngineReport): void;
}

/** Keeps an engine running in a utility process. Electron allows that only once it is ready. */
export class EngineProcess {
  readonly #events: EngineEvents;
  readonly #waiting: [EngineOrder, MessagePortMain[]][] = [];
  #child: UtilityProcess | undefined;
  #restart: NodeJS.Timeout | undefined;
  #shortLives = 0;

  constructor(events: EngineEvents) {
    this.#events = events;
    this.#start();
  }

  order(order: EngineOrder, ports: MessagePortMain[] = []): void {
    if (this.#child) this.#child.postMessage(order, ports);
    else this.#waiting.push([order, ports]);
  }

  stop(): void {
    clearTimeout(this.#restart);
    this.#child?.removeAllListeners('exit');
    this.#child?.kill();
  }

  #start(): void {
    const startedAt = performance.now();
    const child = utilityProcess.fork(join(import.meta.dirname, 'engine.js'), [], {
      serviceName: 'Belay engine',
    });
    child.on('message', (report: EngineReport) => this.#events.onReport(report));
    // Without a listener this would throw here. `exit` follows it.
    child.on('error', (type, location) => console.error(`The engine crashed: ${type} in ${location}`));
    child.on('exit', (code) => this.#onExit(code, performance.now() - startedAt));
    this.#child = child;
    for (const [order, ports] of this.#waiting.splice(0)) this.order(order, ports);
  }

  #onExit(code: number, livedMs: number): void {
    console.error(`The engine ended with code ${code}.`);
    this.#child = undefined;
    this.#events.onEnded();
    this.#shortLives = livedMs < SHORT_LIFE_MS ? this.#shortLives + 1 : 0;
    if (this.#shortLives < MAX_SHORT_LIVES) {
      this.#restart = setTimeout(() => this.#start(), RESTART_MS);
      return;
    }
    const reason = `The engine keeps ending with code ${code}. Run "belay web" in a terminal to see why.`;
    this.#events.onReport({ type: 'failed', reason });
  }
}
