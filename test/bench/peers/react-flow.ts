import { join } from 'node:path';
import { build } from 'vite';
import { settle } from '../browser.ts';

/** Returns a function that paints so many nodes in a new page, from a production bundle, and gives the time. */
export async function bundleReactFlow() {
  const [{ output }] = await build({
    configFile: false,
    logLevel: 'error',
    define: { 'process.env.NODE_ENV': '"production"' },
    build: {
      write: false,
      lib: { entry: join(import.meta.dirname, 'react-flow-page.ts'), formats: ['iife'], name: 'peer' },
    },
  });
  return async (browser, nodes: number) => {
    const page = await browser.newPage();
    await page.addStyleTag({ content: output.find(({ type }) => type === 'asset').source });
    await page.addScriptTag({ content: output.find(({ type }) => type === 'chunk').code });
    await settle(page);
    const ms = await page.evaluate((count) => globalThis.paint(count), nodes);
    await page.close();
    return ms;
  };
}
