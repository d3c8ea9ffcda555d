import { setTimeout as sleep } from 'node:timers/promises';
import { startTestAuthority } from '../../support/authority.ts';
import { startPlainAgent } from '../../support/plain-agent.ts';
import type { Bench } from '../bench.ts';
import { openBrowser } from '../browser.ts';
import { startEngine } from '../engine.ts';
import { alone } from '../figures.ts';
import { cpuMs } from '../measuring.ts';

const EACH_KIND = 10;

export async function* measure(bench: Bench) {
  const engine = await startEngine(bench);
  for (let count = 0; count < EACH_KIND; count++) {
    const [authority, agent] = [await startTestAuthority(), await startPlainAgent()];
    bench.defer(() => Promise.all([authority.close(), agent.close()]));
    await Promise.all([authority.begin({ leaseSeconds: 3600 }), agent.ask('Go on?')]);
    await Promise.all([engine.add(authority), engine.add(agent, '')]);
  }
  await engine.detach();
  const browser = await openBrowser(bench);
  const page = await browser.newPage();
  await page.goto(engine.url);
  const devtools = await browser.newCDPSession(page);
  await devtools.send('Performance.enable');
  async function used() {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return {
      engine: cpuMs(engine.pid),
      page: metrics.find(({ name }) => name === 'ProcessTime').value * 1000,
    };
  }
  // For a minute after news, servers are polled more often and ages are shown to the second.
  await sleep(bench.size(60_000));
  // Long enough for a sweep of each plain server.
  const span = bench.size(30_000);
  const [before, after] = [await used(), await sleep(span).then(used)];
  const percent = (part: string) => ((after[part] - before[part]) / span) * 100;
  yield alone('An idle console with 20 sources, of a core', '%', percent('engine') + percent('page'), 1);
  yield alone('Of which the engine', '%', percent('engine'));
}
