import { existsSync, readFileSync } from 'node:fs';
import type { Command } from 'commander';
import type { Role } from '../../../shared/protocol/fields.ts';
import type { BodyInput, CallName, Reply } from '../../../shared/protocol/routes.ts';
import type { AgentRow } from '../../../shared/protocol/rows.ts';
import { isLoopback, pastedUrl } from '../../a2a/address.ts';
import { authorityFiles } from '../../authority/folder.ts';
import { AuthorityClient, AuthorityRefusal } from '../../client/authority-client.ts';
import { dataHome } from '../../platform/paths.ts';
import { print } from '../output.ts';

interface PolicyOptions {
  caller?: string[];
  owner?: string;
  scope?: string[];
  ttl?: number;
  limit?: string[];
  remove?: boolean;
}

export async function listAgents(command: Command): Promise<void> {
  const agents = await call(command, 'listAgents', undefined);
  print(command, agents, () =>
    agents.length > 0 ? agents.map(describeAgent) : 'No agents yet. Add one with belay agents add.',
  );
}

function describeAgent({ name, url, connected, policy, quarantine }: AgentRow): string {
  const state = quarantine ? `quarantined: ${quarantine.reason}` : connected ? 'connected' : 'not connected';
  return [name, state, url, policy && `standing policy for ${policy.callers.join(', ')}`]
    .filter(Boolean)
    .join('  ·  ');
}

export async function addAgent(command: Command): Promise<void> {
  const { url } = command.opts<{ url?: string }>();
  printKey(
    command,
    await call(command, 'addAgent', { name: nameOf(command), url: url && pastedUrl(url).href }),
  );
}

export async function moveAgent(command: Command): Promise<void> {
  const url = pastedUrl(command.args[1] ?? '').href;
  await call(command, 'updateAgent', { url });
  print(command, { name: nameOf(command), url }, ({ name }) => `${name} is now at ${url}`);
}

export async function setPolicy(command: Command): Promise<void> {
  const options = command.opts<PolicyOptions>();
  const policy = options.remove ? null : policyOf(options);
  await call(command, 'updateAgent', { policy });
  print(command, { name: nameOf(command), policy }, ({ name }) =>
    policy
      ? `${name} now serves ${policy.callers.join(', ')} without a grant.`
      : `${name} now needs a grant for every task.`,
  );
}

function policyOf({
  caller,
  owner,
  scope = [],
  ttl,
  limit = [],
}: PolicyOptions): NonNullable<BodyInput<'updateAgent'>['policy']> {
  if (!caller || !owner) throw new Error('A policy needs --caller and --owner. To remove it, use --remove.');
  const limits = limit.map((text) => {
    const [, name, most] = /^\s*(\w+)\s*=\s*(\d+)\s*$/.exec(text) ?? [];
    if (!name) throw new Error(`--limit takes a name and a whole number, such as depth=3, not ${text}.`);
    return [name.toLowerCase(), Number(most)] as const;
  });
  return { callers: caller, owner, scopes: scope, ttlSeconds: ttl, limits: Object.fromEntries(limits) };
}

export async function reinstateAgent(command: Command): Promise<void> {
  printKey(command, await call(command, 'reinstate', { reason: command.opts<{ reason: string }>().reason }));
}

function printKey(command: Command, agent: Reply<'addAgent'>): void {
  print(command, agent, ({ name, key }) => [
    `# Give these to ${name}. The key is shown only now.`,
    `BELAY_AUTHORITY=${authorityOf(command).href.replace(/\/$/, '')}`,
    `BELAY_AGENT_KEY=${key}`,
  ]);
}

export async function listUsers(command: Command): Promise<void> {
  const users = await call(command, 'listUsers', undefined);
  print(command, users, () => users.map(({ name, role }) => `${role.padEnd(10)} ${name}`));
}

export async function addUser(command: Command): Promise<void> {
  const role = command.opts<{ role: string }>().role.trim().toLowerCase() as Role;
  const user = await call(command, 'addUser', {
    name: nameOf(command),
    role,
    groups: command.opts<{ group?: string[] }>().group,
  });
  print(command, user, ({ name, token }) => [`The token of ${name}, shown only now:`, token]);
}

export async function removeUser(command: Command): Promise<void> {
  await call(command, 'removeUser', {});
  print(command, { name: nameOf(command) }, ({ name }) => `Removed ${name}.`);
}

function nameOf(command: Command): string {
  return command.args[0]?.trim() ?? '';
}

function authorityOf(command: Command): URL {
  return pastedUrl(command.opts<{ authority: string }>().authority);
}

/** The generated token belongs to the authority on this machine, so it is sent to no other. */
function tokenOf(command: Command, url: URL): string {
  const { tokenEnv } = command.opts<{ tokenEnv: string }>();
  const file = authorityFiles(dataHome()).adminToken;
  const token =
    process.env[tokenEnv] ?? (isLoopback(url) && existsSync(file) ? readFileSync(file, 'utf8') : '');
  if (!token.trim()) throw new Error(`Put an admin's token in ${tokenEnv}.`);
  return token.trim();
}

async function call<Name extends CallName>(
  command: Command,
  name: Name,
  body: BodyInput<Name>,
): Promise<Reply<Name>> {
  const url = authorityOf(command);
  if (url.protocol === 'http:' && !isLoopback(url))
    throw new Error(`A token is not sent over plain HTTP to ${url.host}. Use https.`);
  const bearer = tokenOf(command, url);
  const client = new AuthorityClient(url.href);
  try {
    return await client.call(name, body, { bearer, id: nameOf(command) });
  } catch (error) {
    if (error instanceof AuthorityRefusal) throw error;
    const advice = 'Start it with belay authority, or name another with --authority.';
    throw new Error(
      `No answer from the authority at ${url.origin} (${(error as Error).message}). ${advice}`,
      { cause: error },
    );
  } finally {
    await client.close();
  }
}
