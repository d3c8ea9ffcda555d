import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { isInstalled } from '../../build/prepare.mjs';

const launcher = new URL('../../build/launcher.mjs', import.meta.url).href;
const OLD_NODE = `data:text/javascript,Object.defineProperty(process.versions, 'node', { value: '20.1.0' })`;

let folder;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'belay launcher '));
  mkdirSync(join(folder, 'bin'));
});
afterEach(() => rmSync(folder, { recursive: true, force: true }));

/** Makes an environment whose Node is this one, then runs `ending`. */
function provideMicromamba(ending = '') {
  const script = `#!/bin/sh
    [ "$1" = create ] || exit 0
    echo chatter
    while [ "$1" != --prefix ]; do shift; done
    /bin/mkdir -p "$2/bin" && /bin/ln -s '${process.execPath}' "$2/bin/node"
    ${ending}`;
  writeFileSync(join(folder, 'bin/micromamba'), script, { mode: 0o755 });
}

function launch(body, { args = [], old = true } = {}) {
  const script = join(mkdtempSync(join(folder, 'script-')), 'script.mjs');
  writeFileSync(script, `await (await import('${launcher}')).onSupportedNode(); ${body}`);
  const child = spawn(process.execPath, [...(old ? ['--import', OLD_NODE] : []), script, ...args], {
    env: { PATH: join(folder, 'bin'), XDG_CACHE_HOME: folder },
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (output[name] += text));
  // `close` waits for every process that holds the output pipes, so for the relaunched one too.
  const ended = once(child, 'close').then(([code, signal]) => ({ code, signal, ...output }));
  return { child, ended, started: once(child.stdout, 'data') };
}

const WAIT = `console.log('started'); setInterval(() => {}, 1000);`;

describe.skipIf(process.platform === 'win32')('the launcher', () => {
  test('stays out of the way on a recent Node', async () => {
    const { child, ended } = launch('console.log(process.pid)', { old: false });
    expect(await ended).toMatchObject({ code: 0, stdout: `${child.pid}\n`, stderr: '' });
  });

  test('says what to install when it cannot fetch Node', async () => {
    const { code, stdout, stderr } = await launch('console.log(1)').ended;
    expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
    expect(stderr).toMatch(/this is Node 20.1.0.*Install Node 24.*micromamba/);
  });

  test('installs Node once, says so, and passes on arguments, input and the exit code', async () => {
    provideMicromamba();
    const body = `console.log(process.argv.slice(2).join('|')); process.stdin.pipe(process.stdout); process.exitCode = 3;`;
    for (const expected of [/installing Node 24[^]*using Node 24/, /^belay: [^\n]*using Node 24[^\n]*\n$/]) {
      const { child, ended } = launch(body, { args: ['two words', '$HOME'] });
      child.stdin.end('input');
      expect(await ended).toMatchObject({
        code: 3,
        stdout: 'two words|$HOME\ninput',
        stderr: expect.stringMatching(expected),
      });
    }
  });

  test('concurrent installs all succeed and leave one copy', async () => {
    provideMicromamba('/bin/sleep 1');
    const runs = await Promise.all([1, 2, 3].map(() => launch('').ended));
    expect(runs.map(({ code }) => code)).toEqual([0, 0, 0]);
    expect(readdirSync(join(folder, 'belay'))).toEqual(['node-24', expect.stringMatching(/^node-24-/)]);
  });

  test.each(['exit 1', 'kill -9 $PPID'])('an install that ends with "%s" is never used', async (ending) => {
    provideMicromamba(ending);
    expect((await launch('').ended).code).not.toBe(0);
    expect(existsSync(join(folder, 'belay/node-24'))).toBe(false);
    provideMicromamba();
    expect((await launch('').ended).code).toBe(0);
  });

  test('replaces a cached Node that was emptied', async () => {
    mkdirSync(join(folder, 'belay/node-24/bin'), { recursive: true });
    provideMicromamba();
    expect((await launch('').ended).code).toBe(0);
  });

  test.each([
    ['SIGTERM', `process.on('SIGTERM', () => process.exit(7));`, { code: 7 }],
    ['SIGINT', '', { signal: 'SIGINT' }],
    ['SIGKILL', '', { signal: 'SIGKILL' }],
  ])('%s reaches the relaunched process', async (signal, handler, expected) => {
    provideMicromamba();
    const { child, started, ended } = launch(handler + WAIT);
    await started;
    child.kill(signal);
    expect(await ended).toMatchObject(expected);
  });
});

test('packages are installed again only when they differ from the lock file', () => {
  const write = (file, packages) => writeFileSync(join(folder, file), JSON.stringify({ packages }));
  const installed = { 'node_modules/a': { version: '1.0.0' } };
  write('package-lock.json', { '': {}, ...installed, 'node_modules/other-platform': { optional: true } });
  mkdirSync(join(folder, 'node_modules'));
  expect(isInstalled(folder)).toBe(false);
  write('node_modules/.package-lock.json', installed);
  expect(isInstalled(folder)).toBe(true);
  write('package-lock.json', { 'node_modules/a': { version: '1.0.1' } });
  expect(isInstalled(folder)).toBe(false);
  write('package-lock.json', { ...installed, 'node_modules/b': { version: '1.0.0' } });
  expect(isInstalled(folder)).toBe(false);
});

test('processes take turns in a checkout, and one that was killed holds nobody up', async () => {
  const lock = new URL('../../build/checkout-lock.mjs', import.meta.url).href;
  const log = join(folder, 'log');
  const inTurn = (work) =>
    launch(
      `(await import('${lock}')).exclusively(${JSON.stringify(join(folder, 'busy'))}, () => { ${work} });`,
      {
        old: false,
      },
    ).ended;
  const note = (text) => `process.getBuiltinModule('fs').appendFileSync(${JSON.stringify(log)}, '${text}');`;
  const linger = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);';

  await inTurn(`process.kill(process.pid, 'SIGKILL')`);
  await Promise.all([1, 2, 3, 4].map(() => inTurn(note('(') + linger + note(')'))));
  expect(readFileSync(log, 'utf8')).toBe('()()()()');
});
