import type { MessagePort } from 'node:worker_threads';
import { contextBridge, ipcRenderer } from 'electron';
import type { FromEngine, Link } from '../../shared/console/contract.ts';
import { CONNECT, ENGINE_ENDED, NAVIGATE } from './channels.ts';

// The page's own, but this folder is checked without the DOM's types.
declare const location: { hash: string };

/** Each port leads straight to the engine's process, so a large tree never passes through the main one. */
function createLink(): Link {
  const listeners = new Set<(message: FromEngine) => void>();
  const deliver = (message: FromEngine): void => listeners.forEach((listener) => listener(message));
  let port: MessagePort | undefined;

  function connect(): MessagePort {
    const { port1, port2 } = new MessageChannel();
    port1.addEventListener('message', (event) => deliver((event as MessageEvent).data as FromEngine));
    port1.start();
    ipcRenderer.postMessage(CONNECT, null, [port2]);
    return port1;
  }

  ipcRenderer.on(ENGINE_ENDED, () => {
    if (!port) return;
    port.close();
    port = connect();
    deliver({ type: 'link', state: 'down' });
  });

  // Connecting only on first use means that the page cannot miss the first `up`.
  return {
    send(message) {
      (port ??= connect()).postMessage(message);
    },
    onMessage(listener) {
      listeners.add(listener);
      port ??= connect();
      return () => void listeners.delete(listener);
    },
  };
}

contextBridge.exposeInMainWorld('belay', createLink());
ipcRenderer.on(NAVIGATE, (_event, route: string) => (location.hash = route));
