import { join } from 'node:path';
import { BrowserWindow, Menu, type MenuItemConstructorOptions } from 'electron';
import { PAGE_ORIGIN } from './page-scheme.ts';

/** Brings the console's one window to the front, opening it if there is none. */
export async function showWindow(): Promise<void> {
  const [window] = BrowserWindow.getAllWindows();
  if (!window) return openWindow();
  if (window.isMinimized()) window.restore();
  window.show();
}

async function openWindow(): Promise<void> {
  const window = new BrowserWindow({
    // Electron remembers size and position under this name.
    name: 'console',
    windowStatePersistence: true,
    title: 'Belay',
    width: 1440,
    height: 900,
    minWidth: 800,
    minHeight: 560,
    backgroundColor: '#0e1116',
    webPreferences: {
      preload: join(import.meta.dirname, '../preload/preload.cjs'),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
    },
  });
  window.webContents.on('preload-error', (_event, _path, error) =>
    console.error('The preload failed:', error),
  );
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    console.error(`The page ended: ${reason}`);
    if (reason === 'crashed' || reason === 'oom' || reason === 'killed') window.webContents.reload();
  });
  await window.loadURL(`${PAGE_ORIGIN}/`).catch((error: NodeJS.ErrnoException) => {
    // Closing or reloading the window while it loads is no failure.
    if (!window.isDestroyed() && error.code !== 'ERR_ABORTED') throw error;
  });
}

export function installMenu(): void {
  const appMenu: MenuItemConstructorOptions[] = process.platform === 'darwin' ? [{ role: 'appMenu' }] : [];
  const view: MenuItemConstructorOptions[] = [
    { role: 'reload' },
    { type: 'separator' },
    { role: 'resetZoom' },
    { role: 'zoomIn' },
    { role: 'zoomOut' },
    { type: 'separator' },
    { role: 'togglefullscreen' },
  ];
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...appMenu,
      { role: 'fileMenu' },
      { role: 'editMenu' },
      { label: 'View', submenu: view },
      { role: 'windowMenu' },
    ]),
  );
}
