import { RateLimiterMemory } from 'rate-limiter-flexible';
import type { AccessRow } from '../../../shared/protocol/rows.ts';
import type { Services } from '../services.ts';

/** For each node. Without it, a stopped agent could fill the disk. The record still counts every refusal. */
const MOST_REFUSED_AN_HOUR = 100;

/** What the gateway was asked, and what it served. */
export class AccessLog {
  readonly #services: Services;
  readonly #refused = new RateLimiterMemory({ points: MOST_REFUSED_AN_HOUR, duration: 3600 });

  constructor(services: Services) {
    this.#services = services;
  }

  /** A call that was admitted is always logged, since the upstream may have seen it. */
  async add(call: Omit<AccessRow, 'at'>, admitted: boolean): Promise<void> {
    const { ledger, log } = this.#services;
    const row = { at: ledger.clock(), ...call };
    if (!admitted && (await this.#refused.penalty(call.nodeId)).consumedPoints > MOST_REFUSED_AN_HOUR) return;
    await ledger
      .write({ needs: [], run: (transaction) => transaction.logAccess(row) })
      .catch(() => log.error(row, 'a gateway call could not be stored in the access log'));
  }
}
