import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProgram } from '../../main/cli/program.ts';

const ROOT = join(import.meta.dirname, '../..');
const read = (file) => readFileSync(join(ROOT, file), 'utf8');

/** Every command that help lists, by the words that call it. */
function commandsOf(command, name = 'belay') {
  const listed = command
    .createHelp()
    .visibleCommands(command)
    .filter((each) => each.name() !== 'help');
  return [{ name, command }, ...listed.flatMap((each) => commandsOf(each, `${name} ${each.name()}`))];
}
const COMMANDS = commandsOf(createProgram());

function examplesOf(command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help.split(/^Examples?:$/m)[1] ?? '';
}

/** The arguments of each call of `belay` in some shell text. */
function callsIn(script) {
  return script
    .replaceAll('\\\n', ' ')
    .split('\n')
    .flatMap((line) => {
      const calls = [[]];
      for (const word of line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []) {
        if (word.startsWith('#')) break;
        if (/^(&&?|\|\|?|;|2?>>?|<)$/.test(word)) calls.push([]);
        else calls.at(-1).push(word.replace(/^(["'])(.*)\1$/, '$2'));
      }
      return calls.map((words) => words.slice(words.findIndex((word) => !/^(\$|npx|\w+=.*)$/.test(word))));
    })
    .flatMap(([program, ...args]) => (program === 'belay' ? [args] : []));
}

/** What the real parser has against a call. Nothing runs. */
function faultOf(args) {
  const program = createProgram();
  for (const { command } of commandsOf(program)) {
    command.exitOverride().configureOutput({ writeOut() {}, writeErr() {} });
    command.action(() => {});
  }
  try {
    program.parse(args, { from: 'user' });
    return undefined;
  } catch (error) {
    return error.exitCode === 0 ? undefined : error.message;
  }
}

/** Prose and synopses leave arguments out or stand in for them, so only their commands and options are checked. */
function faultOfMention(args) {
  const { name, command } = COMMANDS.findLast((each) =>
    `belay ${args.join(' ')} `.startsWith(`${each.name} `),
  );
  const rest = args.slice(name.split(' ').length - 1);
  const [next = ''] = rest;
  if (command.registeredArguments.length === 0 && /^[a-z]/.test(next) && next !== 'help')
    return `${name} has no command ${next}`;
  const flags =
    rest
      .join(' ')
      .split(' -- ')[0]
      .match(/(?<![\w-])--[a-z][\w-]*/g) ?? [];
  const known = ['--json', '--help', '--version', ...command.options.map(({ long }) => long)];
  return flags.filter((flag) => !known.includes(flag)).map((flag) => `${name} has no ${flag}`)[0];
}

function faults(calls, check) {
  return calls.flatMap((args) => (check(args) ? `belay ${args.join(' ')}: ${check(args)}` : []));
}

test('the checks tell a wrong line from a right one', () => {
  const script =
    'X=1 belay sync && belay tree "a b" --all > out # belay no\nbelay stop 1\nbelay tree --al\nbelay nothing';
  expect(callsIn(script).map((args) => Boolean(faultOf(args)))).toEqual([false, false, true, true, true]);
  expect(callsIn(script).map((args) => Boolean(faultOfMention(args)))).toEqual([
    false,
    false,
    false,
    true,
    true,
  ]);
});

test.each(COMMANDS)('the help of $name has an example of it that parses', ({ name, command }) => {
  const calls = callsIn(examplesOf(command));
  expect(calls.some((args) => `belay ${args.join(' ')} `.startsWith(`${name} `))).toBe(true);
  expect(faults(calls, faultOf)).toEqual([]);
});

test('the reference has every command', () => {
  const reference = read('docs/commands.md');
  const runnable = COMMANDS.filter(
    ({ command }) => command.commands.length === 0 || command.options.length > 0,
  );
  expect(
    runnable.map(({ name }) => name).filter((name) => !new RegExp(`\`${name}[ \`]`).test(reference)),
  ).toEqual([]);
});

test.each(globSync(['README.md', 'docs/*.md'], { cwd: ROOT }))(
  'each belay line in %s fits the real commands',
  (file) => {
    const parts = read(file).split(/^ *```.*$/m);
    const blocks = callsIn(parts.filter((_, index) => index % 2 === 1).join('\n'));
    const prose = parts.filter((_, index) => index % 2 === 0).join('\n');
    const mentions = callsIn(
      [...prose.matchAll(/`([^`]+)`/g)].map(([, code]) => code.replaceAll('\n', ' ')).join('\n'),
    );
    const [synopses, whole] = [true, false].map((wanted) =>
      blocks.filter((args) => args.some((word) => /^(\[|[A-Z]+$|…|\.\.\.)/.test(word)) === wanted),
    );
    expect([...faults(whole, faultOf), ...faults([...synopses, ...mentions], faultOfMention)]).toEqual([]);
  },
);
