import type { Command } from 'commander';
import { InvalidArgumentError, Option } from 'commander';
import type * as acting from '../console/acting.ts';
import type * as reading from '../console/reading.ts';
import type { Session } from '../console/session.ts';
import type * as sources from '../console/sources.ts';

const ID = 'Belay’s id, or an A2A task id';
const REQUEST = 'the id of the request, or of its node, side effect or A2A task';
const SOURCE = 'a source’s name, URL or id';

const load = {
  acting: (): Promise<typeof acting> => import('../console/acting.ts'),
  reading: (): Promise<typeof reading> => import('../console/reading.ts'),
  sources: (): Promise<typeof sources> => import('../console/sources.ts'),
};

/** `args` are the command's arguments without the spaces that pasting adds. */
type Work<Module> = (module: Module, session: Session, command: Command, ...args: string[]) => unknown;

function run<Module>(
  loadModule: () => Promise<Module>,
  work: Work<Module>,
): (this: Command) => Promise<void> {
  return async function (this: Command) {
    const [{ Session }, module] = await Promise.all([import('../console/session.ts'), loadModule()]);
    const session = new Session();
    try {
      await work(module, session, this, ...this.args.map((argument) => argument.trim()));
    } finally {
      await session.close();
    }
  };
}

function define(parent: Command, name: string, description: string, example: string): Command {
  return parent.command(name).description(description).addHelpText('after', `\nExample:\n  ${example}`);
}

function withReason(command: Command): Command {
  return command.requiredOption('--reason <text>', 'why, for the record').option('--yes', 'ask no questions');
}

function withConnection(command: Command): Command {
  return command
    .option('--token-env <variable>', 'the environment variable that holds its bearer token')
    .option('--settings <file>', 'connection settings of an A2A server, as JSON')
    .option(
      '--secret-env <name=variable...>',
      'environment variables that hold the secrets of those settings',
    );
}

function parseTime(text: string): number {
  const time = Date.parse(text);
  if (!/^\d{4}-\d\d-\d\d/.test(text) || Number.isNaN(time)) {
    throw new InvalidArgumentError('Give a time such as 2027-01-02T09:30:00Z.');
  }
  return time;
}

function addSourceCommands(program: Command): void {
  const group = define(
    program,
    'sources',
    'Add, list and remove authorities and A2A servers',
    'belay sources list',
  );
  const add = 'belay sources add https://belay.example.com --name prod --token-env BELAY_TOKEN';
  withConnection(define(group, 'add', 'Add a source, or give it a new token', add))
    .argument('<url>', 'an authority, an A2A server or its agent card')
    .option('--name <name>', 'what to call it')
    .action(run(load.sources, (it, session, command, url) => it.add(session, command, url, command.opts())));
  withConnection(
    define(group, 'test', 'Say what works on an A2A server', 'belay sources test localhost:8000'),
  )
    .argument('<url>', 'the server or its agent card')
    .action(run(load.sources, (it, _session, command, url) => it.test(command, url, command.opts())));
  define(group, 'list', 'List the sources, with the age of their data', 'belay sources list --json').action(
    run(load.sources, (it, session, command) => it.list(session, command)),
  );
  define(group, 'remove', 'Remove a source and what is cached from it', 'belay sources remove prod')
    .argument('<source>', SOURCE)
    .action(run(load.sources, (it, session, command, source) => it.remove(session, command, source)));
  define(program, 'watch', 'Follow a task that its server does not list', 'belay watch billing 4f1c9d2e')
    .argument('<source>', SOURCE)
    .argument('<task-id>', 'the A2A task id')
    .action(
      run(load.sources, (it, session, command, source, taskId) => it.watch(session, command, source, taskId)),
    );
  define(
    program,
    'sync',
    'Send the outbox and refresh every source once',
    'belay sync && belay approvals',
  ).action(run(load.sources, (it, session, command) => it.sync(session, command)));
  define(program, 'start', 'Start a task on an A2A server', 'belay start billing --text "Refund order 1042"')
    .argument('<source>', SOURCE)
    .requiredOption('--text <text>', 'the first message')
    .action(
      run(load.acting, (it, session, command, source) =>
        it.start(session, command, source, command.opts<{ text: string }>().text),
      ),
    );
}

function addReadingCommands(program: Command): void {
  define(program, 'tree', 'Show who delegated what to whom', 'belay tree 4f1c9d2e')
    .argument('[id]', `${ID}; without it, every operation`)
    .action(run(load.reading, (it, session, command, id) => it.tree(session, command, id)));
  define(
    program,
    'status',
    'Show the verdict on a subtree, and the facts behind it',
    'belay status 4f1c9d2e --json',
  )
    .argument('<id>', ID)
    .action(run(load.reading, (it, session, command, id) => it.status(session, command, id)));
  define(program, 'approvals', 'List what waits for a person, oldest first', 'belay approvals').action(
    run(load.reading, (it, session, command) => it.approvals(session, command)),
  );
  const outbox = define(
    program,
    'outbox',
    'List this device’s actions, and what became of them',
    'belay outbox',
  ).action(run(load.reading, (it, session, command) => it.outbox(session, command)));
  define(outbox, 'withdraw', 'Take back an action that has not been sent', 'belay outbox withdraw 9b2e7a10')
    .argument('<id>', 'the outbox row')
    .action(run(load.acting, (it, session, command, id) => it.withdraw(session, command, id)));
}

function addDecisionCommands(program: Command): void {
  const decide = (kind: 'approve' | 'reject' | 'reply'): ReturnType<typeof run> =>
    run(load.acting, (it, session, command, id) => {
      const { reason, text } = command.opts<{ reason?: string; text?: string }>();
      return it.decide(session, command, kind, id, reason ?? text);
    });
  define(program, 'approve', 'Approve a request, online or not', 'belay approve 4f1c9d2e')
    .argument('<id>', REQUEST)
    .option('--reason <text>', 'why, for the record')
    .action(decide('approve'));
  define(program, 'reject', 'Reject a request', 'belay reject 4f1c9d2e --reason "Over budget"')
    .argument('<id>', REQUEST)
    .requiredOption('--reason <text>', 'why; the agent is told')
    .action(decide('reject'));
  define(program, 'reply', 'Answer a request in words', 'belay reply 4f1c9d2e --text "Use the March figures"')
    .argument('<id>', REQUEST)
    .requiredOption('--text <text>', 'the answer')
    .action(decide('reply'));
}

function addControlCommands(program: Command): void {
  const onNode = (
    name: 'stop' | 'hold' | 'release' | 'attest',
    description: string,
    example: string,
  ): Command =>
    withReason(define(program, name, description, `belay ${name} 4f1c9d2e --reason "${example}"`))
      .argument('<id>', ID)
      .action(run(load.acting, (it, session, command, id) => it[name](session, command, id, command.opts())));
  onNode('stop', 'Stop a task and everything below it, for good', 'Exporting files').addHelpText(
    'after',
    '\nExits 3 if the stop is only queued, and so not in force. Reported descendants on plain servers\nare cancelled only after you confirm the preview, or with --yes.',
  );
  onNode('hold', 'Pause new work in a subtree', 'Checking the scope');
  onNode('release', 'Release a hold, named by its own id or its task’s', 'The scope is fine');
  onNode('attest', 'Give your word that a stopped task has ceased', 'Its host is powered off').option(
    '--credentials',
    'also attest that its credentials are dead',
  );
  withReason(
    define(
      program,
      'quarantine',
      'Stop everything that one agent holds',
      'belay quarantine collector --reason "Key leaked"',
    ),
  )
    .argument('<agent>', 'its name at the authority')
    .option('--source <source>', 'the authority, where there are several')
    .option('--since <time>', 'from when its own reports confirm nothing (default: now)', parseTime)
    .action(
      run(load.acting, (it, session, command, agent) =>
        it.quarantine(session, command, agent, command.opts()),
      ),
    );
}

function addEffectCommands(program: Command): void {
  const effects = define(program, 'effects', 'List side effects', 'belay effects')
    .argument('[id]', `only those at or below this: ${ID}`)
    .action(run(load.reading, (it, session, command, id) => it.effects(session, command, id)));
  const onEffect = (
    parent: Command,
    kind: 'block' | 'resolve' | 'accept' | 'compensate',
    description: string,
    example: string,
  ): Command =>
    withReason(define(parent, kind, description, example))
      .argument('<id>', 'the side effect')
      .action(
        run(load.acting, (it, session, command, id) => {
          const { outcome } = command.opts<{ outcome: 'done' | 'failed' }>();
          return it.onEffect(
            session,
            command,
            id,
            kind === 'resolve' ? { kind, outcome } : { kind },
            command.opts(),
          );
        }),
      );
  onEffect(
    effects,
    'block',
    'Keep a pending side effect from running',
    'belay effects block 7c3a51b8 --reason "Wrong bucket"',
  );
  onEffect(
    effects,
    'resolve',
    'Say how a side effect with an unknown outcome ended',
    'belay effects resolve 7c3a51b8 --outcome done --reason "It is in the bucket"',
  ).addOption(
    new Option('--outcome <outcome>', 'how it ended').choices(['done', 'failed']).makeOptionMandatory(),
  );
  onEffect(
    program,
    'accept',
    'Accept a side effect that happened',
    'belay accept 7c3a51b8 --reason "Harmless"',
  );
  onEffect(
    program,
    'compensate',
    'Run the compensation of a side effect that happened',
    'belay compensate 7c3a51b8 --reason "Sent in error"',
  );
}

export function addConsoleCommands(program: Command): void {
  addSourceCommands(program);
  addReadingCommands(program);
  addDecisionCommands(program);
  addControlCommands(program);
  addEffectCommands(program);
}
