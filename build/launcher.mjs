// Runs on whatever Node the user has, so it keeps to old syntax and loads little.
export const OLDEST_NODE = [22, 19];
const LIFELINE_FD = 3;

/**
 * Resolves on a Node that can run Belay. On an older one it never resolves: the script runs again on
 * Node 24, and this process ends as that one does.
 */
export async function onSupportedNode() {
  const [major, minor] = process.versions.node.split('.').map(Number);
  if (major < OLDEST_NODE[0] || (major === OLDEST_NODE[0] && minor < OLDEST_NODE[1])) await relaunch();
  if (process.env.BELAY_LAUNCHED) await dieWithLauncher();
}

/** Runs the built command line in this process. */
export async function runBelay() {
  const [{ existsSync }, { enableCompileCache }] = await Promise.all([
    import('node:fs'),
    import('node:module'),
  ]);
  const cli = new URL('../dist/main/cli.js', import.meta.url);
  if (!existsSync(cli)) fail('it has not been built yet. Run "npm run build" first.');
  enableCompileCache();
  await import(cli.href);
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`belay: ${message}`);
  process.exit(1);
}

async function relaunch() {
  const [{ spawn }, { cachedNode }] = await Promise.all([
    import('node:child_process'),
    import('./cached-node.mjs'),
  ]);
  let node;
  try {
    node = cachedNode();
  } catch (error) {
    fail(
      `this is Node ${process.versions.node}, and Belay needs ${OLDEST_NODE.join('.')} or later. ` +
        `Install Node 24 from https://nodejs.org. ${error.message}`,
    );
  }
  process.stderr.write(`belay: Node ${process.versions.node} is too old, so using Node 24 at ${node}\n`);
  const child = spawn(node, process.argv.slice(1), {
    stdio: ['inherit', 'inherit', 'inherit', 'pipe'],
    env: { ...process.env, BELAY_LAUNCHED: '1' },
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal));
  child.on('error', (error) => fail(`${error.message}. Delete that Node's folder and try again.`));
  child.on('exit', (code, signal) => {
    if (!signal) process.exit(code);
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  });
  await new Promise(() => {});
}

/** SIGKILL cannot be forwarded, but it closes the launcher's end of this pipe. */
async function dieWithLauncher() {
  delete process.env.BELAY_LAUNCHED;
  const { Socket } = await import('node:net');
  const die = () => process.kill(process.pid, 'SIGKILL');
  new Socket({ fd: LIFELINE_FD }).on('error', die).on('end', die).resume().unref();
}
