import { AGENTS, BIG_JOB } from '../../../main/demo/fleet/names.ts';
import { growTree } from '../../../main/demo/fleet/tree.ts';
import type { Bench } from '../bench.ts';
import { openBrowser, openTree, settle } from '../browser.ts';
import { startEngine } from '../engine.ts';
import { beside, number } from '../figures.ts';
import { median, sample } from '../measuring.ts';
import { bundleReactFlow } from '../peers/react-flow.ts';

export async function* measure(bench: Bench) {
  const nodes = bench.size(10_000);
  const authority = await bench.authority();
  const crew = bench.crew(authority);
  await crew.hire(AGENTS);
  const { root } = await growTree(crew, BIG_JOB, nodes);
  const engine = await startEngine(bench);
  await engine.add(authority);
  const browser = await openBrowser(bench);
  async function paint() {
    const page = await browser.newPage();
    await page.goto(engine.url);
    await page.getByRole('link', { name: BIG_JOB.title }).first().waitFor();
    await settle(page);
    const ms = await openTree(page, root.id);
    await page.close();
    return ms;
  }
  const belay = median(await sample(5, paint));
  const paintPeer = bench.peers && (await bundleReactFlow());
  const value = paintPeer && median(await sample(3, () => paintPeer(browser, nodes)));
  yield beside(`First paint of ${number(nodes)} nodes`, 'ms', belay, { name: 'React Flow', value }, 20);
}
