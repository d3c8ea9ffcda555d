import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { CLI } from '../support/authority.ts';

/** `belay web` or `belay demo` as a process of its own, once it has printed its address. */
export async function spawnConsole(home: string, command = ['web']) {
  const env = { ...process.env, BELAY_HOME: home, BELAY_SECRETS: 'file' };
  const child = spawn(process.execPath, [CLI, ...command, '--json'], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let errors = '';
  child.stderr.on('data', (chunk) => (errors += chunk));
  async function kill(signal: NodeJS.Signals = 'SIGTERM') {
    if (child.exitCode !== null || child.signalCode !== null) return;
    child.kill(signal);
    await once(child, 'exit');
  }
  for await (const line of createInterface({ input: child.stdout })) {
    return { url: JSON.parse(line).url as string, kill };
  }
  throw new Error(`The console did not start: ${errors}`);
}
