import { execFileSync } from 'node:child_process';
import { existsSync, globSync } from 'node:fs';
import { dirname, join } from 'node:path';

const DEBIAN = '/usr/lib/postgresql/*/bin/initdb';

/** The folder of PostgreSQL's server programs, for the tests and benchmarks. As root, it installs Debian's. */
export function findPostgres() {
  const onPath = (process.env.PATH ?? '').split(':').map((folder) => join(folder, 'initdb'));
  const find = () => [...globSync(DEBIAN), ...onPath].find((program) => existsSync(program));
  if (!find() && process.getuid?.() === 0) {
    const options = { stdio: ['ignore', 2, 2], env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
    execFileSync('apt-get', ['update'], options);
    execFileSync('apt-get', ['install', '-y', '--no-install-recommends', 'postgresql'], options);
  }
  const initdb = find();
  if (!initdb)
    throw new Error('The tests need PostgreSQL 14 or later. Install it, so that initdb is on the PATH.');
  return dirname(initdb);
}
