import type { Logger } from 'pino';
import type { Config } from './config.ts';
import { ControlStreams } from './containment/control-streams.ts';
import { Issuer } from './credentials/issuer.ts';
import { randomId } from './ids.ts';
import { Keys } from './keys.ts';
import { Ledger } from './ledger/ledger.ts';
import { Waiting } from './limits/waiting.ts';
import { comeUpHeld } from './maintenance/come-up-held.ts';
import { IdentityProvider } from './people/identity-provider.ts';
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
  await comeUpHeld(ledger);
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
    identityProvider: config.signIn && new IdentityProvider(config.signIn),
    provenRuns: new Map(),
    waiting: new Waiting(),
    presence,
    controlStreams,
    refusals: new Refusals(ledger),
    log,
  };
}

/** A value that is stored on the first start. Of replicas that start together, one wins. */
function setting(ledger: Ledger, name: string, first: string): Promise<string> {
  return ledger.write({ needs: [], retry: { key: `setting ${name}`, requestDigest: '' }, run: () => first });
}
