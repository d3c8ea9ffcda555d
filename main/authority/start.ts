import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { nanoid } from 'nanoid';
import { destination, pino } from 'pino';
import writeFileAtomic from 'write-file-atomic';
import { addGateway } from './gateway/gateway.ts';
import { createServer } from './api/server.ts';
import { assemble, setAdmin } from './assemble.ts';
import { parseConfig } from './config.ts';
import type { Config } from './config.ts';
import { Containment } from './containment/containment.ts';
import type { CancelAtUrl } from './containment/cancels.ts';
import { authorityFiles } from './folder.ts';
import { addPushReceiver } from './push/push.ts';
import { isPostgres, openStore } from './store/open-store.ts';
import type { Logger } from 'pino';

export interface AuthorityOptions {
  home: string;
  port: number;
  /** Without it, the first start generates one into a private file. */
  adminToken?: string;
  adminName?: string;
  /** Without it, the first start generates one into a private file. */
  secret?: string;
  config?: Config;
  /** A postgres:// URL, or a SQLite file other than the one in the data folder. */
  database?: string;
  clock?: () => number;
}

export interface RunningAuthority {
  url: string;
  /** Set when this start generated the admin token. */
  adminTokenFile?: string;
  close(): Promise<void>;
}

/** The A2A client is large, and many authorities never need it. */
const cancelAtUrl: CancelAtUrl = async (...call) => (await import('../a2a/cancel.ts')).cancelAtUrl(...call);

export async function startAuthority(options: AuthorityOptions): Promise<RunningAuthority> {
  const { config = parseConfig({}), clock = Date.now, adminName = 'admin' } = options;
  const files = authorityFiles(options.home);
  mkdirSync(files.folder, { recursive: true, mode: 0o700 });
  const { database = files.database } = options;
  if (isPostgres(database) && !options.secret) {
    throw new Error(
      'Replicas must share one secret. Set BELAY_SECRET, for instance to the output of openssl rand -hex 32.',
    );
  }
  const store = await openStore(database);
  try {
    const secret = options.secret ?? keptSecret(files.secret);
    const services = await assemble({ store, clock, secret, config, log: openLog() });
    const generate = options.adminToken === undefined && services.ledger.directory.people.users.size === 0;
    const adminToken = generate ? keptSecret(files.adminToken) : options.adminToken;
    if (adminToken) await setAdmin(services, adminName, adminToken);

    const containment = new Containment(services, cancelAtUrl);
    const server = createServer(services);
    void server.register(async (api) => addGateway(api, services));
    void server.register(async (api) => addPushReceiver(api, services, containment.chores));
    const url = await server.listen({ host: '127.0.0.1', port: options.port });
    containment.start();
    const close = async (): Promise<void> => {
      await server.close();
      await containment.close();
      await services.ledger.close();
    };
    return { url, adminTokenFile: generate ? files.adminToken : undefined, close };
  } catch (error) {
    await store.close();
    throw error;
  }
}

function keptSecret(file: string): string {
  if (!existsSync(file)) writeFileAtomic.sync(file, `${nanoid(43)}\n`, { mode: 0o600 });
  return readFileSync(file, 'utf8').trim();
}

/** A log that cannot be written, as on a full disk, must not take the authority down. */
function openLog(): Logger {
  return pino(destination({ dest: 2, sync: true, maxLength: 16 * 1024 * 1024 }).on('error', () => {}));
}
