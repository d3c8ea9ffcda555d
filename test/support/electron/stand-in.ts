// Electron's main-process API, as far as Belay uses it. It throws where Electron would fail on the order of
// calls, and its signatures are checked against Electron's own types.
import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import { registerHooks } from 'node:module';
import type * as Electron from 'electron';
import { StandInUtilityProcess } from './utility-process.ts';
import { StandInWindow } from './window.ts';

type Handler = Parameters<Electron.Protocol['handle']>[1];

class StandIn {
  readonly seen = {
    paths: {} as Record<string, string>,
    lockedIn: undefined as string | undefined,
    sandboxed: false,
    schemes: [] as Electron.CustomScheme[],
    permissionCheck: null as Parameters<Electron.Session['setPermissionCheckHandler']>[0],
    permissionRequest: null as Parameters<Electron.Session['setPermissionRequestHandler']>[0],
    menu: [] as unknown[],
    errors: [] as string[],
    exitCode: undefined as number | undefined,
  };
  readonly windows: StandInWindow[] = [];
  readonly engines: StandInUtilityProcess[] = [];
  readonly #handlers = new Map<string, Handler>();
  readonly #ready = Promise.withResolvers<void>();
  #isReady = false;
  isFirstInstance = true;

  readonly app = Object.assign(new EventEmitter(), {
    setName: () => {},
    setPath: (name, path) => {
      this.#only('before', 'app.setPath');
      if (!existsSync(path)) throw new Error(`${path} does not exist.`);
      this.seen.paths[name] = path;
    },
    requestSingleInstanceLock: () => {
      this.seen.lockedIn = this.seen.paths.userData;
      return this.isFirstInstance;
    },
    enableSandbox: () => {
      this.#only('before', 'app.enableSandbox');
      this.seen.sandboxed = true;
    },
    whenReady: () => this.#ready.promise,
    quit: (): void => {
      this.app.emit('will-quit');
      this.seen.exitCode ??= 0;
    },
    exit: (code) => {
      this.seen.exitCode = code;
    },
  } satisfies Partial<Electron.App>);

  readonly protocol = {
    registerSchemesAsPrivileged: (schemes) => {
      this.#only('before', 'protocol.registerSchemesAsPrivileged');
      if (this.seen.schemes.length > 0) throw new Error('Schemes can be registered only once.');
      this.seen.schemes = schemes;
    },
    handle: (scheme, handler) => {
      this.#only('after', 'protocol.handle');
      this.#handlers.set(`${scheme}:`, handler);
    },
  } satisfies Partial<Electron.Protocol>;

  readonly session = Object.defineProperty({}, 'defaultSession', {
    get: (): Partial<Electron.Session> => {
      this.#only('after', 'session.defaultSession');
      return {
        setPermissionCheckHandler: (handler) => (this.seen.permissionCheck = handler),
        setPermissionRequestHandler: (handler) => (this.seen.permissionRequest = handler),
        setSpellCheckerEnabled: () => {},
      };
    },
  });

  readonly utilityProcess = {
    fork: (modulePath: string) => {
      this.#only('after', 'utilityProcess.fork');
      const engine = new StandInUtilityProcess(modulePath);
      this.engines.push(engine);
      return engine;
    },
  };

  readonly BrowserWindow = new Proxy(Object.assign(class {}, { getAllWindows: () => this.windows }), {
    construct: (_target, [options]: [Electron.BrowserWindowConstructorOptions]) => {
      this.#only('after', 'new BrowserWindow');
      const window = new StandInWindow(options, this.ipcMain, (url) => this.fetch(url));
      this.windows.push(window);
      this.app.emit('web-contents-created', {}, window.webContents);
      return window;
    },
  });

  readonly Menu = {
    buildFromTemplate: (template: Electron.MenuItemConstructorOptions[]) => template,
    setApplicationMenu: (menu: unknown[]) => (this.seen.menu = menu),
  };

  readonly dialog = {
    showErrorBox: (_title, content) => void this.seen.errors.push(content),
  } satisfies Partial<Electron.Dialog>;

  readonly ipcMain = new EventEmitter();
  readonly powerMonitor = new EventEmitter().on('newListener', () => this.#only('after', 'powerMonitor'));

  async fetch(url: string): Promise<Response> {
    const handler = this.#handlers.get(new URL(url).protocol);
    if (!handler) throw new Error(`Nothing handles ${url}.`);
    return handler(new Request(url));
  }

  becomeReady(): void {
    this.#isReady = true;
    this.#ready.resolve();
  }

  #only(when: 'before' | 'after', what: string): void {
    if (this.#isReady !== (when === 'after')) throw new Error(`${what} works only ${when} the app is ready.`);
  }
}

/** Loads a built main bundle afresh. As in Electron, the app becomes ready only once it has loaded. */
export async function boot(bundle: URL, isFirstInstance = true): Promise<StandIn> {
  const electron = Object.assign(new StandIn(), { isFirstInstance });
  const key = randomUUID();
  Reflect.set(globalThis, key, electron);
  const source = `export const { ${Object.keys(electron).join()} } = globalThis['${key}'];`;
  const hooks = registerHooks({
    resolve: (specifier, context, next) =>
      specifier === 'electron'
        ? { url: `data:text/javascript,${encodeURIComponent(source)}`, shortCircuit: true }
        : next(specifier, context),
  });
  await import(`${bundle.href}?${key}`).finally(() => hooks.deregister());
  electron.becomeReady();
  return electron;
}
