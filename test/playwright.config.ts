import { defineConfig } from '@playwright/test';
import { systemChromium } from '../build/programs.mjs';

/** Also for scripts that launch a browser themselves. The flags keep Chromium from calling home. */
export const launchOptions = {
  executablePath: systemChromium(),
  args: [
    '--disable-gpu',
    '--disable-quic',
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ],
};

export default defineConfig({
  testDir: '.',
  testMatch: 'e2e/**/*.spec.ts',
  outputDir: '../test-results/playwright',
  workers: 1,
  retries: 0,
  forbidOnly: true,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: 'list',
  use: { viewport: { width: 1440, height: 900 }, screenshot: 'only-on-failure', launchOptions },
});
