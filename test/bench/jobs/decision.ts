import { setTimeout as sleep } from 'node:timers/promises';
import { ADMIN_TOKEN } from '../../support/authority.ts';
import { startAgents } from '../agents.ts';
import type { Bench } from '../bench.ts';
import { beside } from '../figures.ts';
import { median, now, sample } from '../measuring.ts';
import { startTemporal } from '../peers/temporal.ts';

/** Lets each task finish parking, and the last one finish altogether. */
const SETTLE_MS = 40;

export async function* measure(bench: Bench) {
  /** `park` starts a task that waits, and returns what decides it. */
  async function resumes(next, park) {
    async function once(round: number) {
      const decide = await park(round);
      await sleep(SETTLE_MS);
      const began = now();
      const [{ at }] = await Promise.all([next(), decide()]);
      return at - began;
    }
    const ms = median(await sample(bench.size(100), once, bench.size(100)));
    await bench.close();
    return ms;
  }

  const authority = await bench.authority();
  const host = await startAgents(bench, 1, authority);
  const [agent] = host.agents;
  const device = await authority.device();
  const belay = await resumes(host.next, async () => {
    const { id, grant } = await authority.admin('openOperation', {
      title: 'Pay',
      agent: agent.name,
      scopes: ['*'],
    });
    await agent.start('ask', grant);
    const request = await authority.first('changes', ADMIN_TOKEN, ({ requests }) =>
      requests.find(({ operationId }) => operationId === id),
    );
    const signed = await device.sign(request.id, 'approve', { digest: request.digest });
    // Leaving the feed closed its connection. Temporal's client has one open, too.
    await authority.admin('me');
    return () => authority.admin('decide', { signed });
  });

  const temporal = bench.peers && (await startTemporal(bench));
  const signal = async (round: number) => {
    const [, workflow] = await Promise.all([
      temporal.next(),
      temporal.start('approval', `approval-${round}`),
    ]);
    return () => workflow.signal('approve');
  };
  const value = temporal && (await resumes(temporal.next, signal));
  yield beside('Decision to resumed task', 'ms', belay, { name: 'Temporal', value }, 2);
}
