import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { app, BrowserWindow, dialog, ipcMain, powerMonitor, session } from 'electron';
import { dataHome } from '../platform/paths.ts';
import { CONNECT, ENGINE_ENDED } from './channels.ts';
import { EngineProcess } from './engine-process.ts';
import { isFromPage, lockDownContents, lockDownSession } from './lockdown.ts';
import { registerPageScheme, servePage } from './page-scheme.ts';
import { installMenu, showWindow } from './window.ts';

function beforeReady(): void {
  // The single-instance lock lives in `userData`, so each data folder gets one app.
  const profile = join(dataHome(), 'desktop');
  mkdirSync(profile, { recursive: true, mode: 0o700 });
  app.setName('Belay');
  app.setPath('userData', profile);
  if (!app.requestSingleInstanceLock()) return app.quit();

  app.enableSandbox();
  registerPageScheme();
  app.on('web-contents-created', (_event, contents) => lockDownContents(contents));
  app.on('window-all-closed', () => {
    if (process.platform !== 'darwin') app.quit();
  });
  // Awaiting this at the top level would deadlock: Electron is not ready until this module has loaded.
  app.whenReady().then(afterReady).catch(giveUp);
}

function afterReady(): void {
  lockDownSession(session.defaultSession);
  servePage();
  installMenu();
  startEngine();
  const show = (): void => void showWindow().catch(giveUp);
  app.on('second-instance', show);
  app.on('activate', show);
  show();
}

function startEngine(): void {
  const engine = new EngineProcess({
    onEnded: () => BrowserWindow.getAllWindows().forEach((window) => window.webContents.send(ENGINE_ENDED)),
    onFailed: giveUp,
  });
  ipcMain.on(CONNECT, (event) => {
    if (isFromPage(event)) engine.order('connect', event.ports);
  });
  powerMonitor.on('resume', () => engine.order('sync'));
  app.on('will-quit', () => engine.stop());
}

function giveUp(problem: unknown): void {
  dialog.showErrorBox('Belay cannot continue', problem instanceof Error ? problem.message : String(problem));
  app.exit(1);
}

try {
  beforeReady();
} catch (error) {
  giveUp(error);
}
