import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Client } from 'pg';
import { findPostgres } from '../../build/postgres.mjs';
import { lastingPort } from './http-server.ts';

const NOBODY = 65_534;

export async function query(url, sql) {
  const client = new Client(url);
  await client.connect();
  return client.query(sql).finally(() => client.end());
}

/** A real PostgreSQL server on loopback, which refuses to run as root. */
export async function startPostgres() {
  const programs = findPostgres();
  const folder = mkdtempSync(join(tmpdir(), 'belay-postgres-'));
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY, cwd: folder } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  execFileSync(
    join(programs, 'initdb'),
    ['-D', folder, '-U', 'belay', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'],
    user,
  );
  const port = String(await lastingPort());
  const url = `postgres://belay@127.0.0.1:${port}/postgres`;
  let server;
  async function start() {
    server = spawn(join(programs, 'postgres'), ['-D', folder, '-p', port, '-h', '127.0.0.1', '-k', ''], {
      ...user,
      stdio: 'ignore',
    });
    while (!(await query(url, 'SELECT 1').catch(() => false))) {
      if (server.exitCode !== null) throw new Error('PostgreSQL did not start.');
      await setTimeout(50);
    }
  }
  /** SIGQUIT ends it as a crash would, so that the next start has to recover. */
  async function crash() {
    if (server.exitCode === null && server.kill('SIGQUIT')) await once(server, 'exit');
  }
  await start();
  return {
    url,
    start,
    crash,
    async close() {
      await crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** An empty database on a server; by default, the one that the test run shares. */
export async function createDatabase(serverUrl = process.env.BELAY_TEST_POSTGRES) {
  if (!serverUrl) throw new Error('BELAY_TEST_POSTGRES is not set. Run this test in the postgres project.');
  const name = `belay_${randomUUID().replaceAll('-', '')}`;
  await query(serverUrl, `CREATE DATABASE ${name}`);
  return new URL(`/${name}`, serverUrl).href;
}

/** Vitest's global set-up. */
export async function setup() {
  const server = await startPostgres();
  process.env.BELAY_TEST_POSTGRES = server.url;
  return server.close;
}
