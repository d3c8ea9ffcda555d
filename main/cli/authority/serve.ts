import { once } from 'node:events';

import type { Command } from 'commander';
import { readConfig } from '../../authority/config.ts';
import { startAuthority } from '../../authority/start.ts';
import { dataHome } from '../../platform/paths.ts';
import { print, remark } from '../output.ts';

export async function serve(command: Command): Promise<void> {
  const { port, database, config } = command.opts<{ port: number; database?: string; config?: string }>();
  const adminToken = process.env.BELAY_ADMIN_TOKEN?.trim() || undefined;
  if (adminToken && /[^!-~]/.test(adminToken))
    throw new Error('BELAY_ADMIN_TOKEN must be ASCII without spaces.');
  const authority = await startAuthority({
    home: dataHome(),
    port,
    adminToken,
    secret: process.env.BELAY_SECRET?.trim() || undefined,
    config: config === undefined ? undefined : readConfig(config),
    database: database?.trim(),
  }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EADDRINUSE'
      ? new Error(`Port ${port} is in use. Choose another with --port.`)
      : error;
  });
  const ended = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  if (authority.adminTokenFile) remark(`The admin token is in ${authority.adminTokenFile}`);
  print(command, { url: authority.url }, ({ url }) => `The authority is listening on ${url}`);
  await ended;
  await authority.close();
}
