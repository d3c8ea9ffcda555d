import { join } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import type { Plugin } from 'vite';

const root = join(import.meta.dirname, '..');

/** zod tries `eval`, which the page's content security policy reports as a violation. */
const withoutZod: Plugin = {
  name: 'without-zod',
  enforce: 'pre',
  resolveId(source, importer) {
    if (source !== 'zod' && !source.startsWith('zod/')) return;
    this.error(
      `${importer} brings zod into the page. Use \`import type\`, or move the value to a file without zod.`,
    );
  },
};

export default defineConfig({
  root: join(root, 'renderer'),
  base: './',
  plugins: [react(), withoutZod],
  worker: { plugins: () => [withoutZod] },
  build: {
    outDir: join(root, 'dist/renderer'),
    emptyOutDir: true,
    minify: true,
    // The content security policy allows no `data:` fonts.
    assetsInlineLimit: 0,
    // The page loads from this machine, so one large file costs nothing.
    chunkSizeWarningLimit: 2000,
    rolldownOptions: { input: join(root, 'renderer/index.html') },
  },
});
