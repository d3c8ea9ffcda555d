import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { addApprovalCommands } from './commands/approvals.ts';
import { addAuditCommands } from './commands/audit.ts';
import { addAuthorityCommands } from './commands/authority.ts';
import { addDemoCommands } from './commands/demo.ts';
import { addHostCommands } from './commands/hosts.ts';
import { addIncidentCommands } from './commands/incidents.ts';
import { addOperationCommands } from './commands/operations.ts';
import { addProxyCommands } from './commands/proxy.ts';
import { addRecoveryCommands } from './commands/recovery.ts';
import { addSourceCommands } from './commands/sources.ts';

/** Only describes the commands. Each loads its implementation when it runs, so reading stays quick. */
export function createProgram(): Command {
  const program = new Command('belay')
    .description(manifest.description)
    // With no -V, which would be found in any value that begins with it, such as a key's thumbprint.
    .version(manifest.version, '--version')
    .option('--json', 'print JSON')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help for its options and an example.');
  addHostCommands(program.commandsGroup('Begin:'));
  addDemoCommands(program);
  addSourceCommands(program.commandsGroup('Connect:'));
  addOperationCommands(program.commandsGroup('Watch:'));
  addApprovalCommands(program.commandsGroup('Decide:'));
  addIncidentCommands(program.commandsGroup('Stop and reconcile:'));
  addAuditCommands(program.commandsGroup('Prove:'));
  addAuthorityCommands(program.commandsGroup('Deploy:'));
  addRecoveryCommands(program);
  addProxyCommands(program);
  return program;
}
