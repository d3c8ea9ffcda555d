// What the npm scripts call. It starts on a fresh clone, so nothing here may import a package.
import { delimiter, dirname } from 'node:path';
import { fail, onSupportedNode, runBelay } from './launcher.mjs';

// npm passes a signal on only to its shell, and Debian's shell dies without passing it further.
const shell = process.ppid;
setInterval(() => process.ppid !== shell && process.kill(process.pid, 'SIGTERM'), 200).unref();

await onSupportedNode();
// Tools and tests that start `node` must get this one.
process.env.PATH = `${dirname(process.execPath)}${delimiter}${process.env.PATH}`;

const { build, install, installElectron } = await import('./prepare.mjs');
const { check, test } = await import('./verify.mjs');
const { root, run } = await import('./programs.mjs');

const tasks = {
  build,
  check: () => process.exit(check().length > 0 ? 1 : 0),
  test: () => process.exit(test() ? 0 : 1),
  node(args) {
    build();
    process.exit(run(process.execPath, args) ? 0 : 1);
  },
  async start(args) {
    build();
    if (args.length === 0) installElectron();
    // npm has moved to the package's folder, but a path in the arguments means the user's.
    process.chdir(process.env.INIT_CWD ?? process.cwd());
    // The demo starts its processes by running `process.argv[1]` again.
    process.argv = [process.execPath, `${root}/build/belay.mjs`, ...(args.length > 0 ? args : ['demo'])];
    await runBelay();
  },
};

const [task, ...args] = process.argv.slice(2);
if (!Object.hasOwn(tasks, task)) fail(`name a task: ${Object.keys(tasks).join(', ')}.`);
install(root);
await tasks[task](args);
