import type { Logger } from 'pino';
import { chosenKeyId } from './api/authenticate.ts';
import type { Config } from './config.ts';
import { ControlStreams } from './containment/control-streams.ts';
import { Issuer } from './credentials/issuer.ts';
import { randomId } from './ids.ts';
import { Keys } from './keys.ts';
import { Ledger } from './ledger/ledger.ts';
import type { Services } from './services.ts';
import type { Store } from './store/store.ts';

export interface Parts {
  store: Store;
  clock: () => number;
  secret: string;
  config: Config;
  log: Logger;
}

/** The authority without its network or timers, so that a simulation can supply its own. */
export async function assemble({ store, clock, secret, config, log }: Parts): Promise<Services> {
  const keys = new Keys(secret);
  const ledger = await Ledger.open(store, clock);
  ledger.on('failed', (error) => log.error({ err: error }, 'a commit failed, and its writes were refused'));
  if ((await setting(ledger, 'key', keys.publicKey.kid)) !== keys.publicKey.kid) {
    throw new Error(
      'This database was made with another secret. Set BELAY_SECRET to it, or restore its secret file.',
    );
  }
  const issuers = new Map<string, Issuer>();
  for (const [name, credential] of config.credentials) {
    if (credential.kind !== 'gateway') issuers.set(name, new Issuer(credential));
  }
  const authorityId = await setting(ledger, 'id', `auth_${randomId()}`);
  return {
    authorityId,
    ledger,
    keys,
    config,
    issuers,
    controlStreams: new ControlStreams(ledger, keys),
    log,
  };
}

/** Makes `token` the token of the admin `name`, in place of any before. */
export async function setAdmin({ ledger, keys }: Services, name: string, token: string): Promise<void> {
  const keyId = chosenKeyId(keys, token);
  if (ledger.directory.usersByKey.has(keyId)) return;
  await ledger.write({
    needs: [],
    run: (transaction) =>
      transaction.appendToDirectory({ type: 'user-set', name, role: 'admin', keyId, by: 'start-up' }),
  });
}

/** A value that is stored on the first start, and read on every later one. */
async function setting(ledger: Ledger, key: string, first: string): Promise<string> {
  const stored = await ledger.store.lookup('setting', key);
  if (stored === undefined)
    await ledger.write({ needs: [], run: (transaction) => transaction.put('setting', key, first) });
  return stored ?? first;
}
