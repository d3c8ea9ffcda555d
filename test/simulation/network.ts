const TIMEOUT_MS = 2000;
const RECONNECT_MS = 1000;

/** What lies between callers and the authority. It delays, loses, duplicates and partitions. */
export class Network {
  #world;
  #cutUntil = new Map();
  #keys = 0;

  constructor(world) {
    this.#world = world;
  }

  partition(caller, ms) {
    const { scheduler, reach, note } = this.#world;
    this.#cutUntil.set(caller, scheduler.now + ms);
    reach('fault: partition');
    note(caller, `is cut off for ${ms} ms`);
  }

  heal() {
    this.#cutUntil.clear();
  }

  /** Repeats a call under one idempotency key until it is answered. With no answer, the outcome is empty. */
  async call(from, name, token, body, { id, tries = 3 } = {}) {
    const request = { from, name, token, id, body, key: `key ${this.#keys++}` };
    for (let left = tries; left > 0; left--) {
      const sentAt = this.#world.scheduler.now;
      const outcome = await this.#attempt({ ...request, sentAt });
      if (outcome?.problem?.code === 'storage_failed') await this.#world.pause(10, 500);
      else if (outcome) return { ...outcome, sentAt };
    }
    return {};
  }

  /** Keeps a control stream open. In a partition the authority goes on sending, and nothing arrives. */
  async follow(agent, obey) {
    const { scheduler, host, random, weather } = this.#world;
    const deliver = (orders) =>
      scheduler.spawn(async () => {
        if (await this.#travel(agent.name)) obey(orders);
        else if (random.chance(weather.loss)) agent.stream.abort();
      });
    for (;;) {
      agent.stream = new AbortController();
      if (!this.#isCut(agent.name)) await host.listen(agent.name, agent.key, deliver, agent.stream);
      await scheduler.sleep(RECONNECT_MS);
    }
  }

  #attempt(request) {
    const { scheduler, host, random, weather, reach, pause } = this.#world;
    const { promise, resolve } = Promise.withResolvers();
    scheduler.spawn(async () => {
      if (!(await this.#travel(request.from))) return reach('fault: lost request');
      const outcome = await host.handle(request);
      if (!outcome) return;
      if (await this.#travel(request.from)) resolve(outcome);
      else reach('fault: lost reply');
    });
    if (random.chance(weather.duplicate)) {
      reach('fault: duplicate');
      scheduler.spawn(() => pause(0, random.pick([20, 8000])).then(() => host.handle(request)));
    }
    return Promise.race([promise, scheduler.sleep(TIMEOUT_MS)]);
  }

  /** Whether a message got through. */
  async #travel(caller) {
    const { random, weather, pause } = this.#world;
    await pause(1, random.chance(weather.longDelay) ? 5000 : 30);
    return !this.#isCut(caller) && !random.chance(weather.loss);
  }

  #isCut(caller) {
    return (this.#cutUntil.get(caller) ?? 0) > this.#world.scheduler.now;
  }
}
