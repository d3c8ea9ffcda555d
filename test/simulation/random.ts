import { createHash } from 'node:crypto';

/** The only source of chance in a simulation: a xorshift generator. */
export class Random {
  #state;

  constructor(seed) {
    // Hashed, so that neighbouring seeds share nothing.
    this.#state = createHash('sha256').update(String(seed)).digest().readInt32LE() || 1;
  }

  fraction() {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return (this.#state >>> 0) / 2 ** 32;
  }

  between(least, most) {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  chance(probability) {
    return this.fraction() < probability;
  }

  pick(items) {
    return items[this.between(0, items.length - 1)];
  }

  /** One key of `weights`, as likely as its value. */
  weighted(weights) {
    let rest = this.fraction() * Object.values(weights).reduce((sum, weight) => sum + weight);
    return Object.keys(weights).find((key) => (rest -= weights[key]) < 0);
  }
}
