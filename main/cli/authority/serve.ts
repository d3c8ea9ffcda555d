import { createSecureContext } from 'node:tls';
import type { Command } from 'commander';
import { readConfig } from '../../authority/config.ts';
import type { Exposure } from '../../authority/running/exposure.ts';
import { startAuthority } from '../../authority/start.ts';
import { keepHeapSmall } from '../../platform/heap.ts';
import { tokenIn } from '../../platform/pasted.ts';
import { dataHome } from '../../platform/paths.ts';
import { readText } from '../../platform/read-text.ts';
import { interrupted } from '../interrupted.ts';
import { print, remark } from '../output.ts';
import { namedDatabase } from './database-option.ts';

interface Options {
  port: number;
  host: string;
  tlsCert?: string;
  tlsKey?: string;
  trustProxy?: string[];
  config?: string;
}

export async function serve(command: Command): Promise<void> {
  const options = command.opts<Options>();
  const { port, config, trustProxy = [] } = options;
  const database = namedDatabase(command);
  process.umask(0o077);
  keepHeapSmall();
  const host = options.host.trim().replace(/^\[(.*)\]$/, '$1');
  const adminToken = tokenIn('BELAY_ADMIN_TOKEN');
  if (adminToken?.includes(' ')) throw new Error('BELAY_ADMIN_TOKEN must be ASCII without spaces.');
  const authority = await startAuthority({
    home: dataHome(),
    port,
    host,
    tls: readTls(options),
    trustedProxies: trustProxy.flatMap((ranges) => ranges.trim().split(/\s*,\s*/)),
    adminToken,
    secret: process.env.BELAY_SECRET?.trim() || undefined,
    config: config === undefined ? undefined : readConfig(config),
    database,
    logLevel: 'info',
  }).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'EADDRINUSE') throw new Error(`Port ${port} is in use. Choose another with --port.`);
    if (error.code === 'EADDRNOTAVAIL' && error.syscall === 'listen')
      throw new Error(`${host} is not an address of this machine. Check --host.`);
    throw error;
  });
  const ended = interrupted();
  if (authority.adminTokenFile) remark(`The admin token is in ${authority.adminTokenFile}`);
  print(command, { url: authority.url }, ({ url }) => `The authority is listening on ${url}`);
  await ended;
  await authority.close();
}

function readTls({ tlsCert, tlsKey }: Options): Exposure['tls'] {
  if (tlsCert === undefined && tlsKey === undefined) return undefined;
  if (!tlsCert || !tlsKey) throw new Error('TLS needs both --tls-cert and --tls-key.');
  try {
    const tls = { cert: readText(tlsCert), key: readText(tlsKey) };
    createSecureContext(tls);
    return tls;
  } catch (error) {
    throw new Error(
      `Cannot use ${tlsCert} and ${tlsKey} as a PEM certificate and its key: ${(error as Error).message}`,
      { cause: error },
    );
  }
}
