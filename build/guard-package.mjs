import { copyFileSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { OLDEST_NODE } from './launcher.mjs';
import { readJson, root, runTool, toStandardError } from './programs.mjs';

const SDK = '@a2a-js/sdk';
const ENTRY = './main/guard/index';

/**
 * Writes the package `belay-guard`: the guard's entry and whatever it imports, with types.
 *
 * @param {string} folder
 */
export function writeGuardPackage(folder) {
  rmSync(folder, { recursive: true, force: true });
  const compile = ['tsc', '-p', 'build/tsconfig.guard.json', '--outDir', folder];
  if (!runTool('typescript', compile, toStandardError)) throw new Error('The guard does not compile.');
  const { version, license, dependencies } = readJson(join(root, 'package.json'));
  const imported = packagesImportedIn(folder);
  const manifest = {
    name: 'belay-guard',
    version,
    description: 'Puts an A2A agent under a Belay authority: claims, leases, approvals and stops.',
    license,
    type: 'module',
    exports: { types: `${ENTRY}.d.ts`, default: `${ENTRY}.js` },
    engines: { node: `>=${OLDEST_NODE.join('.')}` },
    dependencies: Object.fromEntries(
      Object.entries(dependencies).filter(([name]) => name !== SDK && imported.has(name)),
    ),
    // The guard extends the SDK's classes, so it must share the agent's copy.
    peerDependencies: { [SDK]: dependencies[SDK] },
  };
  writeFileSync(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`);
  copyFileSync(join(root, 'LICENSE'), join(folder, 'LICENSE'));
  copyFileSync(join(root, 'docs/guard.md'), join(folder, 'README.md'));
}

/** @param {string} folder */
function packagesImportedIn(folder) {
  const code = globSync('**/*.{js,ts}', { cwd: folder }).map((file) =>
    readFileSync(join(folder, file), 'utf8'),
  );
  const imports = code.join('\n').matchAll(/(?:from |import\()['"]((?:@[\w-]+\/)?[\w-]+)/g);
  return new Set([...imports].map(([, name]) => name));
}
