import { join } from 'node:path';

/** Where an authority keeps its files, inside a data folder. */
export function authorityFiles(home: string) {
  const folder = join(home, 'authority');
  return {
    folder,
    database: join(folder, 'authority.sqlite'),
    secret: join(folder, 'secret'),
    adminToken: join(folder, 'admin-token'),
  };
}

export const DEFAULT_PORT = 7420;
