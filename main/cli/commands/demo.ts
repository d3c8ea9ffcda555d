import { InvalidArgumentError } from 'commander';
import type { Command } from 'commander';

export function addDemoCommands(program: Command): void {
  program
    .command('demo')
    .description('run an authority and sample agents on this machine, and open the console on them')
    .option('--headless', 'open no window: only print the link')
    .addHelpText('after', '\nExample:\n  belay demo --headless --json')
    .action(async (options: { headless?: boolean }, command: Command) => {
      await (await import('../demo.ts')).demo(command, options.headless ?? false);
    });

  program
    .command('drill')
    .description('stop an agent in three hard cases, and report what it did afterwards')
    .argument('[command...]', 'the command that starts your agent, after --; by default, a sample agent')
    .option('--url <url>', 'where your agent listens, if it does not take PORT', parseUrl)
    .option('--grace <seconds>', 'how long work may take to wind down', parseGrace, 2)
    .addHelpText(
      'after',
      '\nExits 1 unless all three are contained.\n\nExamples:\n  belay drill\n  belay drill -- node agent.js',
    )
    .action(async (agent: string[], options: { url?: string; grace: number }, command: Command) => {
      await (await import('../drill.ts')).drill(command, agent, options);
    });

  program.command('demo-process <role>', { hidden: true }).action(async (role: string) => {
    await (await import('../../demo/child-main.ts')).runChild(role);
  });
}

function parseUrl(text: string): string {
  const url = URL.parse(text);
  if (!url?.protocol.startsWith('http')) throw new InvalidArgumentError('Give an http or https URL.');
  return url.href.replace(/\/?$/, '/');
}

function parseGrace(text: string): number {
  const seconds = Number(text);
  if (!(seconds > 0 && seconds <= 120))
    throw new InvalidArgumentError('Give a number of seconds, up to 120.');
  return seconds;
}
