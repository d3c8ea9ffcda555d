// What Electron puts on the desktop outside a window.
import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type * as Electron from 'electron';

export function onlyOn(platforms: NodeJS.Platform[], what: string): void {
  if (!platforms.includes(process.platform))
    throw new Error(`${what} does not exist on ${process.platform}.`);
}

/** Electron would silently make an empty image of a missing file. */
export function createFromPath(path: string): Electron.NativeImage {
  if (readFileSync(path).toString('latin1', 1, 4) !== 'PNG') throw new Error(`${path} is not a PNG.`);
  return { name: basename(path) } as unknown as Electron.NativeImage;
}

export class StandInTray
  extends EventEmitter
  implements Pick<Electron.Tray, 'setImage' | 'setTitle' | 'setToolTip' | 'setContextMenu'>
{
  image: Electron.NativeImage;
  title = '';
  menu: Electron.Menu | null = null;
  toolTip = '';

  constructor(image: Electron.NativeImage) {
    super();
    this.image = image;
  }

  setImage(image: Electron.NativeImage): void {
    this.image = image;
  }

  setTitle(title: string): void {
    onlyOn(['darwin'], 'tray.setTitle');
    this.title = title;
  }

  setToolTip(toolTip: string): void {
    this.toolTip = toolTip;
  }

  setContextMenu(menu: Electron.Menu | null): void {
    this.menu = menu;
  }
}

export class StandInNotification
  extends EventEmitter
  implements Pick<Electron.Notification, 'show' | 'close'>
{
  readonly options: Electron.NotificationConstructorOptions;
  shown = false;

  constructor(options: Electron.NotificationConstructorOptions) {
    super();
    this.options = options;
  }

  show(): void {
    this.shown = true;
  }

  close(): void {
    this.shown = false;
  }
}
