import { once } from 'node:events';
import { DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';
import { onTestFinished } from 'vitest';

/** Serves an app on loopback until the test ends. */
export async function listen(app: express.Express) {
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** Serves an executor with SDK 0.3, which is the version that this folder installs. */
export async function serveLegacy(name: string, executor, transport = 'JSONRPC') {
  const app = express();
  const url = await listen(app);
  const card = {
    name,
    description: 'Speaks A2A 0.3.',
    version: '1.0.0',
    protocolVersion: '0.3.0',
    url: `${url}/a2a`,
    preferredTransport: transport,
    capabilities: { streaming: true },
    defaultInputModes: ['text'],
    defaultOutputModes: ['text'],
    skills: [],
  };
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), executor);
  const handler = transport === 'JSONRPC' ? jsonRpcHandler : restHandler;
  app.use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }));
  app.use('/a2a', handler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  return {
    url,
    read: (id: string) => requestHandler.getTask({ id, historyLength: 100 }),
    /** Begins a task as another client would, and returns it once it has parked. */
    ask: (text: string) =>
      requestHandler.sendMessage({
        message: {
          kind: 'message',
          messageId: crypto.randomUUID(),
          role: 'user',
          parts: [{ kind: 'text', text }],
        },
      }),
  };
}
