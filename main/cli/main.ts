import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { addAuditCommands } from './commands/audit.ts';
import { addAuthorityCommands } from './commands/authority.ts';
import { addConsoleCommands } from './commands/console.ts';
import { addDemoCommands } from './commands/demo.ts';
import { addHostCommands } from './commands/hosts.ts';
import { addProxyCommands } from './commands/proxy.ts';
import { addRecoveryCommands } from './commands/recovery.ts';
import { remark } from './output.ts';

const program = new Command('belay')
  .description(manifest.description)
  .version(manifest.version)
  .option('--json', 'print JSON')
  .configureHelp({ showGlobalOptions: true });

// These only describe their commands. Each loads its implementation when it runs, so reading stays quick.
addHostCommands(program);
addDemoCommands(program);
addConsoleCommands(program);
addAuditCommands(program);
addAuthorityCommands(program);
addRecoveryCommands(program);
addProxyCommands(program);

// A reader that has seen enough, such as `head`, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

try {
  await program.parseAsync();
} catch (error) {
  remark(`belay: ${error instanceof Error ? error.message : String(error)}`);
  process.exit(1);
}
