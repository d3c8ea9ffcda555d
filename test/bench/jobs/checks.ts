import type { Bench } from '../bench.ts';
import { beside } from '../figures.ts';
import { median, sample } from '../measuring.ts';
import { startVault } from '../peers/vault.ts';
import { wrk } from '../wrk.ts';

export async function* measure(bench: Bench) {
  const load = async (...request) => {
    const runs = await sample(3, () => wrk(bench, ...request), 1);
    await bench.close();
    return { rate: median(runs.map(({ rate }) => rate)), p99: median(runs.map(({ p99 }) => p99)) };
  };
  const authority = await bench.authority();
  let run = await authority.begin({ scopes: ['files:read:/legal/*'] });
  for (let depth = 0; depth < 4; depth++) run = await authority.child(run);
  const belay = await load(`${authority.url}/v1/checks`, run.token, { scope: 'files:read:/legal/a.pdf' });

  const vault = bench.peers && (await startVault(bench));
  const peer = vault && (await load(`${vault.url}/v1/auth/token/lookup-self`, await vault.createToken()));
  yield beside('Checks over HTTP', '/s', belay.rate, { name: 'Vault', value: peer.rate }, 8);
  yield beside('Checks over HTTP, p99', 'ms', belay.p99, { name: 'Vault', value: peer.p99 }, 10);
}
