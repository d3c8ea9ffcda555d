import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { CLI } from './authority.ts';

/** A process that prints JSON lines, the first when it is ready. It is killed when the test ends. */
export async function startProcess(command: string, args: string[], env = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env } });
  const closed = once(child, 'close');
  const kill = async (signal: NodeJS.Signals = 'SIGKILL') => (child.kill(signal), (await closed)[0]);
  onTestFinished(() => kill());
  let errors = '';
  child.stderr.on('data', (chunk) => (errors += chunk));
  const lines = [];
  const output = createInterface({ input: child.stdout }).on('line', (line) => lines.push(JSON.parse(line)));
  await Promise.race([once(output, 'line'), closed]);
  if (lines.length === 0) throw new Error(`It did not start: ${errors}`);
  return { ...lines[0], lines, kill, stdin: child.stdin, errors: () => errors };
}

/** `belay proxy` as a process of its own, on free ports unless `args` name others. */
export function spawnProxy(args: string[], env) {
  const ports = ['--port', '0', '--outbound-port', '0'];
  return startProcess(process.execPath, [CLI, 'proxy', '--json', ...ports, ...args], env);
}

/** Runs a command of Belay's to its end. */
export async function belay(args: string[], env) {
  const child = spawn(process.execPath, [CLI, ...args], {
    env: { ...process.env, BELAY_SECRETS: 'file', ...env },
  });
  const [stdout, stderr, [code]] = await Promise.all([
    child.stdout.toArray(),
    child.stderr.toArray(),
    once(child, 'close'),
  ]);
  return { code, stdout: stdout.join(''), stderr: stderr.join('') };
}
