import assert from 'node:assert/strict';
import { MAX_LIMITS } from '../../../shared/record/limits.ts';
import type { Bench } from '../bench.ts';
import { beside } from '../figures.ts';
import { median, sample } from '../measuring.ts';
import { startVault } from '../peers/vault.ts';
import { wrk } from '../wrk.ts';

export async function* measure(bench: Bench) {
  const authority = await bench.authority();
  async function delegate() {
    const { id, token, scopes } = await authority.begin({ limits: MAX_LIMITS });
    const { rate } = await wrk(bench, `${authority.url}/v1/delegations`, token, {
      title: 'A part',
      agent: 'worker',
      scopes,
    });
    assert.ok(
      (await authority.admin('record', {}, id)).length >= rate * 2.9,
      'The children are not all on record.',
    );
    return rate;
  }
  const belay = median(await sample(3, delegate, 1));
  await bench.close();

  const vault = bench.peers && (await startVault(bench));
  const create = async () =>
    (await wrk(bench, `${vault.url}/v1/auth/token/create`, await vault.createToken(), vault.child)).rate;
  yield beside(
    'Children created',
    '/s',
    belay,
    { name: 'Vault', value: vault && median(await sample(3, create, 1)) },
    10,
  );
}
