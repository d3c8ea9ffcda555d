import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  root: join(import.meta.dirname, '..'),
  test: {
    include: ['test/{unit,integration,simulation,interop}/**/*.test.ts'],
    // Tests start real processes, and build machines are slow.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
    maxWorkers: 2,
    allowOnly: false,
    silent: 'passed-only',
  },
});
