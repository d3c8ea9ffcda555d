// Draws every icon from icons/mark.svg. The results are committed, so that packaging needs no browser.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from '@playwright/test';
import { launchOptions } from '../test/playwright.config.ts';
import { root } from './programs.mjs';

const source = join(root, 'build/icons/mark.svg');
const mark = readFileSync(source, 'utf8');
const dot = (at, radius) =>
  `<circle cx="${at}" cy="${at}" r="${radius}" fill="#f0b64d" stroke="#0e1116" stroke-width="3"/>`;

const drawings = {
  plain: mark,
  // macOS expects a margin of a tenth around the tile.
  inset: mark.replace('viewBox="0 0 64 64"', 'viewBox="-8 -8 80 80"'),
  template: `${mark}<style>#tile { display: none } #shape { color: #000 }</style>`,
  waiting: mark.replace('</svg>', `${dot(50, 12.5)}</svg>`),
  overlay: `<svg viewBox="0 0 64 64">${dot(32, 26)}</svg>`,
};

const browser = await chromium.launch(launchOptions);
const page = await browser.newPage();

async function png(drawing, size) {
  await page.setViewportSize({ width: size, height: size });
  await page.setContent(`<style>body { margin: 0 } svg { display: block }</style>${drawings[drawing]}`);
  return page.screenshot({ omitBackground: true });
}

/** A directory of entries, each of which points to a PNG. A side of 256 is written as 0. */
async function ico(sizes) {
  const directory = Buffer.alloc(6 + 16 * sizes.length);
  directory.writeUInt16LE(1, 2);
  directory.writeUInt16LE(sizes.length, 4);
  const parts = [directory];
  for (const [index, size] of sizes.entries()) {
    const image = await png('plain', size);
    const entry = directory.subarray(6 + 16 * index);
    entry.set([size % 256, size % 256, 0, 0, 1, 0, 32, 0]);
    entry.writeUInt32LE(image.length, 8);
    entry.writeUInt32LE(Buffer.concat(parts).length, 12);
    parts.push(image);
  }
  return Buffer.concat(parts);
}

/** Chunks of a type, a length and a PNG, inside one more such chunk. */
async function icns(sizeByType) {
  const chunk = (type, data) => {
    const header = Buffer.alloc(8, type);
    header.writeUInt32BE(data.length + 8, 4);
    return Buffer.concat([header, data]);
  };
  const chunks = [];
  for (const [type, size] of Object.entries(sizeByType)) chunks.push(chunk(type, await png('inset', size)));
  return chunk('icns', Buffer.concat(chunks));
}

const save = (path, data) => writeFileSync(join(root, path), data);

for (const size of [16, 32, 48, 64, 128, 256, 512]) {
  save(`build/icons/${size}x${size}.png`, await png('plain', size));
}
save('build/icons/icon.ico', await ico([16, 24, 32, 48, 64, 256]));
save(
  'build/icons/icon.icns',
  await icns({ ic11: 32, ic12: 64, ic07: 128, ic08: 256, ic09: 512, ic10: 1024 }),
);
save('main/desktop/icons/app.png', await png('plain', 256));
const small = { tray: 'plain', trayTemplate: 'template', trayWaiting: 'waiting', overlay: 'overlay' };
for (const [name, drawing] of Object.entries(small)) {
  save(`main/desktop/icons/${name}.png`, await png(drawing, 16));
  save(`main/desktop/icons/${name}@2x.png`, await png(drawing, 32));
}
copyFileSync(source, join(root, 'renderer/icon.svg'));
await browser.close();
