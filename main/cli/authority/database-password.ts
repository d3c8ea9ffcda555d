import { remark } from '../output.ts';

/** Setting the title overwrites this process's arguments, but not those of a shell or a launcher above it. */
export function hidePassword(database: string): void {
  if (!/:\/\/[^/:@]*:.+@|[?&]password=/.test(database)) return;
  process.title = 'belay';
  remark(
    'Other users of this machine can read a password on the command line. ' +
      'Put the URL in BELAY_DATABASE, or the password in PGPASSWORD.',
  );
}
