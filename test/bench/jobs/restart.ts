import { launchFleet } from '../../../main/demo/fleet/fleet.ts';
import { ADMIN_TOKEN } from '../../support/authority.ts';
import type { Bench } from '../bench.ts';
import { alone, number } from '../figures.ts';
import { median, sample, timed, waitFor } from '../measuring.ts';

export async function* measure(bench: Bench) {
  const [nodes, events] = [bench.size(100_000), bench.size(1_000_000)];
  const authority = await bench.authority();
  const crew = bench.crew(authority);
  const { ids } = await launchFleet(crew, { nodes, rate: 40_000 });
  const recorded = async () => {
    const response = await fetch(`${authority.url}/metrics`, {
      headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
    });
    return Number(/^belay_record_entries (\d+)/m.exec(await response.text())[1]);
  };
  await waitFor(async () => (await recorded()) >= events, 250);
  await crew.close();

  async function restart() {
    await authority.kill();
    return timed(() => authority.start().then(() => authority.admin('history', { limit: 1 }, ids.orphan)));
  }
  yield alone(
    `Restart after \`kill -9\`, with ${number(events)} events in live operations`,
    'ms',
    median(await sample(3, restart)),
    2000,
  );
}
