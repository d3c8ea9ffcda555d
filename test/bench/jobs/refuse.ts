import assert from 'node:assert/strict';
import { AGENTS, BIG_JOB } from '../../../main/demo/fleet/names.ts';
import { growTree } from '../../../main/demo/fleet/tree.ts';
import { refusal } from '../../support/authority.ts';
import type { Bench } from '../bench.ts';
import { beside, number } from '../figures.ts';
import { growLevels, lastSeenAlive, median, now, sample, spread, timed } from '../measuring.ts';
import { startVault } from '../peers/vault.ts';
import { stopAndConfirm } from '../stopping.ts';

/** "No slower", with room for the noise in a few milliseconds. */
const AS_FAST = 0.75;

export async function* measure(bench: Bench) {
  const [usual, large] = [bench.size(11_111), bench.size(111_111)];
  const vault = { name: 'Vault', value: bench.peers ? await revoke(bench, usual) : undefined };
  await bench.close();

  const authority = await bench.authority();
  const crew = bench.crew(authority);
  await crew.hire(AGENTS);
  async function stop(nodes: number) {
    const { root, leaves } = await growTree(crew, BIG_JOB, nodes);
    const tokens = [leaves.at(-1), ...spread(leaves)].map(({ token }) => token);
    const check = (token: string) => authority.call('check', token, { scope: 'files:read:/a' });
    const refused = async (token: string) => assert.equal((await refusal(check(token))).code, 'stopped');
    await Promise.all(tokens.slice(0, 2).map(check));
    const ms = await timed(() => authority.stop(root.id).then(() => refused(tokens[0])));
    await Promise.all(tokens.map(refused));
    await stopAndConfirm(authority, root.id);
    return ms;
  }
  await sample(10, () => stop(11));
  // In turns, so that neither size gets the warmer process.
  const times = await sample(5, async () => [await stop(usual), await stop(large)]);
  const [atUsual, atLarge] = [0, 1].map((size) => median(times.map((pair) => pair[size])));
  const name = (nodes: number) => `Stop until the last leaf of ${number(nodes)} is refused`;
  yield beside(name(usual), 'ms', atUsual, vault, 5000);
  yield beside(name(large), 'ms', atLarge, { name: `Belay at ${number(usual)}`, value: atUsual }, AS_FAST);
}

async function revoke(bench: Bench, nodes: number) {
  const vault = await startVault(bench);
  const root = await vault.createToken();
  const leaves = await growLevels(root, nodes, (parent) => vault.createToken(parent));
  const [ms] = await Promise.all([lastSeenAlive(now(), spread(leaves), vault.isValid), vault.revoke(root)]);
  return ms;
}
