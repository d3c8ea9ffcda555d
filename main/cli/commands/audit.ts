import type { Command } from 'commander';

export function addAuditCommands(program: Command): void {
  program
    .command('verify <file>')
    .description('check a JSON report offline against a pinned or given key; exits 1 if it was changed')
    .option('--key <key>', "the authority's public key: a JWK, JWK set or PEM file, or its thumbprint")
    .addHelpText(
      'after',
      '\nExamples:\n  belay verify incident.json\n  belay verify incident.json --key authority-keys.json',
    )
    .action(async function (file: string, { key }: { key?: string }) {
      await (await import('../audit/verify.ts')).verify(this, file, key);
    });
}
