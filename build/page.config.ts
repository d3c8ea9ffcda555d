import { join } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

const root = join(import.meta.dirname, '..');

export default defineConfig({
  root: join(root, 'renderer'),
  base: './',
  plugins: [react()],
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
