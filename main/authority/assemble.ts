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
import { Presence } from './presence.ts';
import { Refusals } from './refusals.ts';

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
  ledger.on('failed', (error) => log.error({ err: error }, 'the database failed, and requests were refused'));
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
  const presence = new Presence(ledger);
  const controlStreams = new ControlStreams(ledger, keys, presence);
  return {
    authorityId,
    ledger,
    keys,
    config,
    issuers,
    presence,
    controlStreams,
    refusals: new Refusals(ledger),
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
      transaction.appendToDirectory({
        type: 'user-set',
        name,
        role: 'admin',
        groups: [],
        keyId,
        by: 'start-up',
      }),
  });
}

/** A value that is stored on the first start. Of replicas that start together, one wins. */
function setting(ledger: Ledger, name: string, first: string): Promise<string> {
  return ledger.write({ needs: [], retry: { key: `setting ${name}`, requestDigest: '' }, run: () => first });
}
