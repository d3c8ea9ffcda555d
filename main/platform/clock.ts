import { EventEmitter } from 'node:events';
import { uptime } from 'node:os';

const SMALLEST_JUMP_MS = 5000;

/** Nobody can set this clock, and unlike `performance.now` it runs while the machine sleeps. */
export function steadyMs(): number {
  return uptime() * 1000;
}

/** The device's clock. Before it gives a time, it says by how much it has been set since the last. */
export class Clock extends EventEmitter<{ jumped: [byMs: number] }> {
  #bootedAt = Date.now() - steadyMs();

  readonly now = (): number => {
    const now = Date.now();
    const jumpMs = Math.round(now - steadyMs() - this.#bootedAt);
    this.#bootedAt += jumpMs;
    if (Math.abs(jumpMs) >= SMALLEST_JUMP_MS) this.emit('jumped', jumpMs);
    return now;
  };
}
