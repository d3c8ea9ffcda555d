// The entry of the utility process that holds the engine.
import type { MessagePortMain } from 'electron';
import { createCaller } from '../../shared/console/caller.ts';
import type { ToEngine } from '../../shared/console/contract.ts';
import { attach, type Attachment } from '../console/attach.ts';
import { dataHome } from '../platform/paths.ts';
import type { EngineFailure, EngineOrder } from './channels.ts';

function serve(engine: Attachment): void {
  // Orders sent before this listener existed have been queued.
  process.parentPort.on('message', ({ data, ports: [port] }) => {
    const order = data as EngineOrder;
    if (order === 'sync') sync(engine);
    else if (port) connect(engine, port);
  });
}

function connect(engine: Attachment, port: MessagePortMain): void {
  const link = engine.link();
  link.onMessage((message) => port.postMessage(message));
  port.on('message', ({ data }) => link.send(data as ToEngine));
  port.on('close', () => link.close());
  port.start();
}

function sync(engine: Attachment): void {
  const link = engine.link();
  createCaller(link)('sync', null)
    .catch((error: Error) => console.error(`The sync after waking failed: ${error.message}`))
    .finally(() => link.close());
}

// A utility process only warns of these. Ending gets a fresh engine in place of one in an unknown state.
process.on('unhandledRejection', (error) => {
  console.error(error);
  process.exit(1);
});

attach(dataHome()).then(serve, (error: Error) => {
  const reason = `The data folder ${dataHome()} cannot be opened: ${error.message}`;
  process.parentPort.postMessage({ reason } satisfies EngineFailure);
});
