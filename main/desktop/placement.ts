import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { app, type BrowserWindow, type Rectangle, screen } from 'electron';
import * as z from 'zod';

const FIRST_SIZE = { width: 1440, height: 900 };

const placement = z.object({
  bounds: z.object({ x: z.int32(), y: z.int32(), width: z.int32().positive(), height: z.int32().positive() }),
  maximized: z.boolean(),
});

const file = (): string => join(app.getPath('userData'), 'window.json');

/** Where the window was last closed, moved onto a display that is still there. */
export function lastPlacement(): { bounds: Partial<Rectangle>; maximized: boolean } {
  try {
    const { bounds, maximized } = placement.parse(JSON.parse(readFileSync(file(), 'utf8')));
    return { bounds: within(screen.getDisplayMatching(bounds).workArea, bounds), maximized };
  } catch {
    // The first start, or a damaged file. With no position, Electron centres the window.
    const { width, height } = within(screen.getPrimaryDisplay().workArea, { x: 0, y: 0, ...FIRST_SIZE });
    return { bounds: { width, height }, maximized: false };
  }
}

export function rememberPlacement(window: BrowserWindow): void {
  try {
    writeFileSync(
      file(),
      JSON.stringify({ bounds: window.getNormalBounds(), maximized: window.isMaximized() }),
    );
  } catch (error) {
    console.error('The position of the window was not saved:', error);
  }
}

function within(area: Rectangle, wanted: Rectangle): Rectangle {
  const width = Math.min(wanted.width, area.width);
  const height = Math.min(wanted.height, area.height);
  const x = Math.max(area.x, Math.min(wanted.x, area.x + area.width - width));
  const y = Math.max(area.y, Math.min(wanted.y, area.y + area.height - height));
  return { x, y, width, height };
}
