import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { objection } from '../../build/lint-layers.mjs';

const importing = (file, specifier) => objection(resolve(import.meta.dirname, '../..', file), specifier);

test.each([
  ['main/guard/core/run.ts', '../../client/authority-client.ts'],
  ['main/authority/http/routes.ts', '../guard/own-subfolder.ts'],
  ['renderer/tree/canvas.tsx', '../../shared/console/rows.ts'],
  ['main/desktop/main.ts', 'electron'],
  ['main/cli/main.ts', '../../package.json'],
])('%s may import %s', (file, specifier) => {
  expect(importing(file, specifier)).toBeUndefined();
});

test.each([
  ['main/guard/core/run.ts', '../../platform/sqlite.ts'],
  ['main/demo/story.ts', '../console/attach.ts'],
  ['renderer/main.tsx', '../main/console/attach.ts'],
  ['shared/record/facts.ts', '../protocol/rows.ts'],
  ['main/cli/main.ts', '../desktop/main.ts'],
  ['main/unlisted/file.ts', '../platform/paths.ts'],
  ['main/web/serve.ts', 'electron/main'],
])('%s may not import %s', (file, specifier) => {
  expect(importing(file, specifier)).toMatch(/may not import|Only main\/desktop/);
});
