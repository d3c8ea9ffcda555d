import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { fail } from './launcher.mjs';
import { findPostgres } from './postgres.mjs';
import { build, install } from './prepare.mjs';
import { aptInstall, onPath, readJson, root, runTool, systemChromium, toStandardError } from './programs.mjs';

const results = join(root, 'test-results');

/** Runs format, lint and types, and returns the names of those that failed. */
export function check() {
  const checks = [
    ['format', 'oxfmt', ['oxfmt', '--check', '.']],
    ['lint', 'oxlint', ['oxlint', '--type-aware', '--deny-warnings']],
    ['types of shared', 'typescript', ['tsc', '-p', 'shared']],
    ['types of main', 'typescript', ['tsc', '-p', '.']],
    ['types of renderer', 'typescript', ['tsc', '-p', 'renderer']],
    ['types of the stand-in for Electron', 'typescript', ['tsc', '-p', 'test/support/electron']],
  ];
  return checks.flatMap(([name, tool, command]) => {
    const passed = runTool(tool, command);
    console.log(`${passed ? 'ok' : 'FAILED'}: ${name}`);
    return passed ? [] : [name];
  });
}

/** Runs every check and test, whatever fails on the way, and returns whether all passed. */
export function test() {
  installPrograms();
  install(join(root, 'test/interop'));
  build();
  rmSync(results, { recursive: true, force: true });
  const failedChecks = check();
  const suites = [vitest(), playwright()];
  const total = (kind) => suites.reduce((sum, suite) => sum + suite[kind], 0);
  const failed = total('failed') + failedChecks.length;
  if (failedChecks.length > 0) console.log(`Failed checks: ${failedChecks.join(', ')}`);
  if (total('skipped') > 0) console.log(`${total('skipped')} skipped`);
  console.log(`${total('passed')} passed, ${failed} failed`);
  return failed === 0;
}

/** Before any test, so that a missing program is one clear error and no test waits for an install. */
function installPrograms() {
  const missing = ['git', 'openssl', 'python3'].filter((name) => !onPath(name));
  if (missing.length > 0 && !aptInstall(missing))
    fail(`the tests need ${missing.join(' and ')} on the PATH.`);
  try {
    findPostgres();
  } catch (error) {
    fail(error.message);
  }
  if (systemChromium() || aptInstall(['chromium'])) return;
  if (!runTool('@playwright/test', ['playwright', 'install', 'chromium'], toStandardError)) {
    fail('the tests need Chromium. Install it, or set BELAY_CHROMIUM to the path of Chromium or Chrome.');
  }
}

function vitest() {
  const file = join(results, 'vitest.json');
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${file}`];
  const succeeded = runTool('vitest', ['vitest', 'run', '-c', 'test/vitest.config.ts', ...reporters]);
  return tally(succeeded, file, (report) => [
    report.numPassedTests,
    report.numFailedTests,
    report.numPendingTests + report.numTodoTests,
  ]);
}

function playwright() {
  const file = join(results, 'playwright.json');
  const command = ['playwright', 'test', '-c', 'test/playwright.config.ts', '--reporter=list,json'];
  const env = { ...process.env, PLAYWRIGHT_JSON_OUTPUT_FILE: file };
  const succeeded = runTool('@playwright/test', command, { env });
  return tally(succeeded, file, ({ stats }) => [stats.expected, stats.unexpected, stats.skipped]);
}

/** A runner that fails outside any test, such as on a file that does not load, counts as one failure. */
function tally(succeeded, file, countsIn) {
  const [passed, failed, skipped] = existsSync(file) ? countsIn(readJson(file)) : [0, 0, 0];
  return { passed, skipped, failed: succeeded ? failed : Math.max(failed, 1) };
}
