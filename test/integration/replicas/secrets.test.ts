import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ADMIN_TOKEN, spawnAuthority } from '../../support/authority.ts';
import { commandLine } from '../../support/command-line.ts';
import { listen } from '../../support/http-server.ts';
import { startIssuer } from '../../support/issuer.ts';
import { createDatabase, query } from '../../support/postgres.ts';

const UPSTREAM_SECRET = 'the-secret-that-only-the-gateway-holds';

/** Every file below a folder, but those in which a secret is meant to be kept. */
function filesOf(folder, keepers) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => !keepers.some((keeper) => file.startsWith(join(folder, keeper))))
    .map((file) => [file, readFileSync(file, 'latin1')]);
}

async function tablesOf(database) {
  const { rows } = await query(database, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  const dump = async ({ tablename }) => [
    tablename,
    JSON.stringify((await query(database, `TABLE ${tablename}`)).rows),
  ];
  return Promise.all(rows.map(dump));
}

test.each(['SQLite', 'PostgreSQL'])(
  'after a whole incident on %s, no log, report or database holds a secret',
  async (store) => {
    const [issuer, upstream] = [
      await startIssuer(),
      await listen((_request, response) => response.end('ok')),
    ];
    const routes = [{ methods: ['GET', 'PUT'], path: '/*', scope: 'files:{path}' }];
    const credentials = {
      warehouse: { kind: 'revocable', scope: 'warehouse', oauth: issuer.oauth },
      signed: { kind: 'expiring', scope: 'warehouse', oauth: issuer.oauth },
      files: {
        kind: 'gateway',
        upstream: upstream.url,
        headers: { Authorization: `Bearer ${UPSTREAM_SECRET}` },
        routes,
      },
    };
    const database = store === 'PostgreSQL' ? await createDatabase() : undefined;
    const authority = await spawnAuthority({ config: { credentials }, database });
    for (const server of [authority, issuer, upstream]) onTestFinished(() => server.close());
    const commander = await authority.user('commander@example.com', 'commander');
    const { home, text } = commandLine({ TOKEN: commander });
    const printed = [];
    async function belay(...args) {
      const { code, stdout, stderr } = await text(...args);
      expect([args, code]).toEqual([args, 0]);
      printed.push([args.join(' '), stdout + stderr]);
    }

    const root = await authority.begin({ leaseSeconds: 3600 });
    const { grant } = await authority.delegate(root);
    const run = await authority.call(
      'claim',
      await authority.agent('worker'),
      { grant },
      { idempotencyKey: 'claim' },
    );
    const obtain = async (name) =>
      (await authority.call('credential', run.token, { name }, { idempotencyKey: name })).token;
    const tokens = [await obtain('warehouse'), await obtain('signed')];
    const through = (method) =>
      fetch(`${authority.url}/v1/gateway/files/a`, {
        method,
        headers: { authorization: `Bearer ${run.token}` },
      });
    expect([(await through('GET')).status, (await through('PUT')).status]).toEqual([200, 200]);
    const effect = await authority.call(
      'declareEffect',
      run.token,
      { action: 'pay', scope: 'pay', approval: true },
      { idempotencyKey: 'pay' },
    );

    await belay('sources', 'add', authority.url, '--token-env', 'TOKEN');
    await belay('approvals');
    await belay('approve', effect.requestId);
    await authority.call('startEffect', effect.ticket, {}, { id: effect.id, idempotencyKey: 'start' });
    await belay('stop', root.id, '--reason', 'Unexpected export', '--yes');
    expect((await through('GET')).status).toBe(403);
    await expect.poll(() => issuer.isActive(tokens[0])).toBe(false);
    for (const format of ['html', 'json', 'csv', 'ocsf']) await belay('report', root.id, '--format', format);
    for (const command of ['outbox', 'audit', 'doctor'])
      printed.push([command, JSON.stringify(await text(command, '--json'))]);
    await authority.kill();

    const places = [
      ['the log', authority.log()],
      ...printed,
      ...filesOf(home, ['secrets']),
      ...filesOf(authority.home, ['belay.json']),
      ...(database ? await tablesOf(database) : []),
    ];
    const holding = (secret) =>
      places.filter(([, content]) => content.includes(secret)).map(([place]) => place);
    expect(holding(root.id).join()).toMatch(/report.*outbox\.db.*(authority\.sqlite|entries)/);
    const secrets = [
      ADMIN_TOKEN,
      commander,
      await authority.agent('worker'),
      root.grant,
      root.token,
      grant,
      run.token,
    ];
    secrets.push(effect.ticket, ...tokens, UPSTREAM_SECRET, issuer.oauth.clientSecret);
    expect(secrets.flatMap(holding)).toEqual([]);
  },
);
