import assert from 'node:assert/strict';
import { launchFleet } from '../../../main/demo/fleet/fleet.ts';
import { operatorOf } from '../../e2e/operator.ts';
import type { Bench } from '../bench.ts';
import { openBrowser } from '../browser.ts';
import { startEngine } from '../engine.ts';
import { alone, number } from '../figures.ts';
import { median, sample, timed } from '../measuring.ts';

export async function* measure(bench: Bench) {
  const nodes = bench.size(100_000);
  const authority = await bench.authority();
  const crew = bench.crew(authority);
  const { ids } = await launchFleet(crew, { nodes, rate: 0 });

  const syncs = await sample(3, async () => {
    const engine = await startEngine(bench);
    const isUsable = () => engine.seen.approvals.size > 0 && engine.seen.operations.has(ids.big);
    const [whole, usable] = await Promise.all([
      timed(() => engine.add(authority)),
      timed(() => engine.until(isUsable)),
    ]);
    await engine.end();
    return { whole, usable, home: engine.home };
  });
  yield alone(`First sync of ${number(nodes)} nodes`, 'ms', median(syncs.map(({ whole }) => whole)), 5000);
  yield alone(
    'First sync, until the queue and Stop are usable',
    'ms',
    median(syncs.map(({ usable }) => usable)),
    1000,
  );

  await crew.close();
  await authority.kill();
  const [{ home }] = syncs;
  const read = async () =>
    assert.equal(JSON.parse(await bench.belay(home, ['approvals', '--json'])).length, 1);
  yield alone('`belay approvals`', 'ms', median(await sample(9, () => timed(read))), 200);

  const browser = await openBrowser(bench);
  async function startOffline() {
    const page = await browser.newPage();
    let web;
    const ms = await timed(async () => {
      web = await bench.serve(home, ['web']);
      await page.goto(`${web.url}#/approvals`, { waitUntil: 'commit' });
      await page.waitForFunction(() => document.querySelector('[aria-label="Queue"] a'));
    });
    await operatorOf(page).queue.getByRole('link', { name: 'Disable' }).waitFor();
    await Promise.all([page.close(), web.end()]);
    return ms;
  }
  yield alone('Offline start to a usable queue', 'ms', median(await sample(5, startOffline)), 1000);
}
