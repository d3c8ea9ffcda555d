import { InvalidArgumentError, Option } from 'commander';
import type { Command } from 'commander';
import { DEFAULT_PORT } from '../../authority/folder.ts';
import type * as Administer from '../authority/administer.ts';

function wholeNumber(text: string): number {
  if (!/^\d+$/.test(text.trim())) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** A command that talks to an authority directly, as an admin. */
function administering(
  parent: Command,
  usage: string,
  action: keyof typeof Administer,
  example: string,
): Command {
  return parent
    .command(usage)
    .addOption(
      new Option('--authority <url>', "the authority's URL")
        .env('BELAY_AUTHORITY')
        .default(`http://127.0.0.1:${DEFAULT_PORT}`),
    )
    .option('--token-env <variable>', "the variable that holds an admin's token", 'BELAY_ADMIN_TOKEN')
    .addHelpText('after', `\nExample:\n  ${example}`)
    .action(async function () {
      await (await import('../authority/administer.ts'))[action](this);
    });
}

export function addAuthorityCommands(program: Command): void {
  program
    .command('authority')
    .description('run the server that keeps the record of delegations, on loopback')
    .option('--port <number>', 'the port; 0 takes any free one', wholeNumber, DEFAULT_PORT)
    .addOption(new Option('--database <url>', 'a postgres:// URL, or a SQLite file').env('BELAY_DATABASE'))
    .option('--config <file>', 'gates and credentials, in YAML or JSON')
    .addHelpText('after', '\nExample:\n  belay authority --config belay.yaml')
    .action(async function () {
      await (await import('../authority/serve.ts')).serve(this);
    });
  addAgentCommands(program.command('agents').description("register an authority's agents"));
  addUserCommands(program.command('users').description("register an authority's people"));
}

function addAgentCommands(agents: Command): void {
  agents.addHelpText('after', '\nExample:\n  belay agents add collector --url https://collector.example.com');
  administering(agents, 'list', 'listAgents', 'belay agents list').description('list the agents');
  administering(
    agents,
    'add <name>',
    'addAgent',
    'belay agents add collector --url https://collector.example.com',
  )
    .description('register an agent, and print its key')
    .option('--url <url>', 'where to send CancelTask when the agent is not connected');
  administering(
    agents,
    'move <name> <url>',
    'moveAgent',
    'belay agents move collector https://collector.example.net',
  ).description("change an agent's URL");
  administering(
    agents,
    'policy <name>',
    'setPolicy',
    "belay agents policy collector --caller portal --owner legal@example.com --scope 'files:read:/legal/*'",
  )
    .description('let an agent serve callers that bring no grant')
    .option('--caller <name>', 'a caller to admit, or * for anyone; repeat for more', collect)
    .option('--owner <person>', 'who answers for the operations that it opens')
    .option('--scope <scope>', 'a scope of those operations; repeat for more', collect)
    .option('--ttl <seconds>', 'their lifetime', wholeNumber)
    .option('--limit <name=number>', 'one of their limits; repeat for more', collect)
    .option('--remove', 'remove the policy');
  administering(
    agents,
    'reinstate <name>',
    'reinstateAgent',
    'belay agents reinstate collector --reason "Host rebuilt"',
  )
    .description('end a quarantine, and print a new key')
    .requiredOption('--reason <text>', 'why, for the record');
}

function addUserCommands(users: Command): void {
  const example = 'belay users add commander@example.com --role commander';
  users.addHelpText('after', `\nExample:\n  ${example}`);
  administering(users, 'list', 'listUsers', 'belay users list').description('list the people');
  administering(users, 'add <name>', 'addUser', example)
    .description('register a person, and print their token')
    .requiredOption('--role <role>', 'viewer, approver, commander or admin')
    .option('--group <name>', 'an approver group; repeat for more', collect);
  administering(users, 'remove <name>', 'removeUser', 'belay users remove commander@example.com').description(
    'remove a person; their token stops working at once',
  );
}
