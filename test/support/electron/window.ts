import { EventEmitter } from 'node:events';
import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import type * as Electron from 'electron';

type OpenHandler = Parameters<Electron.WebContents['setWindowOpenHandler']>[0];

/** A window's contents. Loading runs the real preload, with no more than a sandbox would give it. */
export class StandInContents
  extends EventEmitter
  implements Pick<Electron.WebContents, 'send' | 'reload' | 'setWindowOpenHandler'>
{
  /** What the preload has exposed to the page. */
  page: Record<string, unknown> = {};
  frame = { origin: 'null', parent: null as object | null };
  openHandler: OpenHandler | undefined;
  readonly #preload: string;
  readonly #ipcMain: EventEmitter;
  #ipcRenderer = new EventEmitter();

  constructor(preload: string, ipcMain: EventEmitter) {
    super();
    this.#preload = preload;
    this.#ipcMain = ipcMain;
  }

  setWindowOpenHandler(handler: OpenHandler): void {
    this.openHandler = handler;
  }

  send(channel: string): void {
    this.#ipcRenderer.emit(channel, {});
  }

  reload(): void {
    this.page = {};
    this.#ipcRenderer = new EventEmitter();
    const contextBridge: Pick<Electron.ContextBridge, 'exposeInMainWorld'> = {
      exposeInMainWorld: (name, api) => (this.page[name] = api),
    };
    const ipcRenderer = Object.assign(this.#ipcRenderer, {
      postMessage: (channel, message, ports) => {
        this.#ipcMain.emit(channel, { sender: this, senderFrame: this.frame, ports }, message);
      },
    } satisfies Pick<Electron.IpcRenderer, 'postMessage'>);
    const require = (name: string): unknown => {
      if (name !== 'electron') throw new Error(`A sandboxed preload cannot require ${name}.`);
      return { contextBridge, ipcRenderer };
    };
    runInNewContext(readFileSync(this.#preload, 'utf8'), { require, MessageChannel });
  }
}

export class StandInWindow implements Pick<
  Electron.BrowserWindow,
  'loadURL' | 'show' | 'restore' | 'isMinimized' | 'isDestroyed'
> {
  readonly options: Electron.BrowserWindowConstructorOptions;
  readonly webContents: StandInContents;
  minimized = false;
  timesShown = 0;
  readonly #fetch: (url: string) => Promise<Response>;

  constructor(
    options: Electron.BrowserWindowConstructorOptions,
    ipcMain: EventEmitter,
    fetch: (url: string) => Promise<Response>,
  ) {
    this.options = options;
    this.webContents = new StandInContents(options.webPreferences?.preload ?? '', ipcMain);
    this.#fetch = fetch;
  }

  async loadURL(url: string): Promise<void> {
    if (!(await this.#fetch(url)).ok) throw new Error(`Failed to load ${url}`);
    const { protocol, host } = new URL(url);
    this.webContents.frame.origin = `${protocol}//${host}`;
    this.webContents.reload();
  }

  show(): void {
    this.timesShown += 1;
  }

  restore(): void {
    this.minimized = false;
  }

  isMinimized(): boolean {
    return this.minimized;
  }

  isDestroyed(): boolean {
    return false;
  }
}
