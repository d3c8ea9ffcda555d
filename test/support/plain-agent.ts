import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { AgentCard, Message, SendMessageRequest, Task, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore, ServerCallContext } from '@a2a-js/sdk/server';
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from '@a2a-js/sdk/server/express';
import express from 'express';

export interface PlainAgentOptions {
  name?: string;
  port?: number;
  transport?: 'JSONRPC' | 'HTTP+JSON' | 'GRPC';
  /** Options of `https.createServer`. */
  tls?: { key: string; cert: string; ca?: string; requestCert?: boolean };
  /** Runs before every HTTP request: for credentials, or to misbehave. */
  middleware?: express.RequestHandler;
  /** Changes the card before it is served. */
  card?: (card: AgentCard) => AgentCard | Promise<AgentCard>;
  /** In place of completing the task. `status` takes a state such as `working`, and parts or text. */
  onAnswer?: (answer: Received, status: (state: string, said?: Said) => void) => unknown;
  /** Runs before the agent reports `canceled`. */
  onCancel?: (taskId: string) => unknown;
}

/** Text, or a message's members in A2A's JSON form. */
type Said = string | Record<string, unknown>;

interface Received {
  taskId: string;
  contextId: string;
  messageId: string;
  text: string;
  data: unknown[];
  message: Message;
}

function statusJson(state: string, said?: Said) {
  const content = typeof said === 'string' ? { parts: [{ text: said }] } : said;
  return {
    state: `TASK_STATE_${state.toUpperCase().replace('-', '_')}`,
    timestamp: new Date().toISOString(),
    message: content && { messageId: randomUUID(), role: 'ROLE_AGENT', ...content },
  };
}

/**
 * An agent on the official SDK that knows nothing of Belay. A new task parks with a question, or keeps
 * working if its text begins with "work". An answer completes it.
 */
export async function startPlainAgent(options: PlainAgentOptions = {}) {
  const answers: Received[] = [];
  const started: Received[] = [];
  const cancels: string[] = [];
  const plans = new Map<string, { state: string; said?: Said }>();
  const running = new Map<string, { contextId: string; finish: () => void }>();

  const executor = {
    async execute({ taskId, contextId, task, userMessage: message }, bus) {
      const values = (kind) =>
        message.parts.filter((p) => p.content?.$case === kind).map((p) => p.content.value);
      const { messageId } = message;
      const received = {
        taskId,
        contextId,
        messageId,
        text: values('text').join('\n'),
        data: values('data'),
        message,
      };
      const status = (state, said?) =>
        bus.publish(
          AgentEvent.statusUpdate(
            TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status: statusJson(state, said) }),
          ),
        );
      const first = Task.fromJSON({ id: taskId, contextId, status: statusJson('submitted') });
      bus.publish(AgentEvent.task(task ?? first));
      if (task) {
        answers.push(received);
        await (options.onAnswer ? options.onAnswer(received, status) : status('completed', 'Done.'));
        return;
      }
      started.push(received);
      const { state, said } = plans.get(messageId) ?? {
        state: /^work/i.test(received.text) ? 'working' : 'input-required',
        said: `Go ahead with "${received.text}"?`,
      };
      const finished = new Promise<void>((finish) => running.set(taskId, { contextId, finish }));
      status(state, said);
      if (state === 'working') await finished;
    },
    async cancelTask(taskId, bus) {
      cancels.push(taskId);
      await options.onCancel?.(taskId);
      const { contextId, finish } = running.get(taskId) ?? {};
      const event = TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status: statusJson('canceled') });
      bus.publish(AgentEvent.statusUpdate(event));
      finish?.();
    },
  };

  const app = express();
  const server = options.tls ? createTlsServer(options.tls, app) : createServer(app);
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');
  const { port } = server.address() as { port: number };
  const url = `${options.tls ? 'https' : 'http'}://127.0.0.1:${port}`;
  const transport = options.transport ?? 'JSONRPC';
  const offer = { url: `${url}/a2a`, protocolBinding: transport, protocolVersion: '1.0', tenant: '' };
  const card = AgentCard.fromJSON({
    name: options.name ?? 'plain',
    description: 'Asks before it acts.',
    version: '1.0.0',
    capabilities: { streaming: true },
  });
  card.supportedInterfaces = [offer];
  const store = new InMemoryTaskStore();
  const requestHandler = new DefaultRequestHandler(card, store, executor);
  const handlers = { requestHandler, userBuilder: UserBuilder.noAuthentication };
  const grpc = transport === 'GRPC' ? await serveGrpc(requestHandler, options.tls) : undefined;
  if (grpc) offer.url = `127.0.0.1:${grpc.port}`;

  if (options.middleware) app.use(options.middleware);
  const agentCardProvider = async () => options.card?.(structuredClone(card)) ?? card;
  app.use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider }));
  app.use('/a2a', transport === 'HTTP+JSON' ? restHandler(handlers) : jsonRpcHandler(handlers));

  const caller = (tenant?: string) => new ServerCallContext({ tenant });
  const send = (message) =>
    requestHandler.sendMessage(
      SendMessageRequest.fromJSON({
        message: { role: 'ROLE_USER', ...message },
        configuration: { returnImmediately: true },
      }),
      caller(),
    ) as Promise<Task>;
  const read = (id: string) => requestHandler.getTask({ id, tenant: '' }, caller());

  async function open(state: string, said: Said | undefined, title: string, message = {}) {
    const messageId = randomUUID();
    plans.set(messageId, { state, said });
    const { id } = await send({ messageId, parts: [{ text: title }], ...message });
    while ((await read(id)).status?.state === 1) await new Promise(setImmediate);
    return read(id);
  }

  return {
    url,
    port,
    grpcPort: grpc?.port,
    grpcAuthorizations: grpc?.authorizations,
    /** Messages that reached an existing task, in order. */
    answers,
    /** Messages that began a task. */
    started,
    /** Ids of the tasks that the agent was asked to cancel. */
    cancels,
    read,
    /** Begins a task that parks with this question. `message` adds to the first message. */
    ask: (
      question: Said,
      { state = 'input-required', title = 'A task with a question', message = {} } = {},
    ) => open(state, question, title, message),
    /** Begins a task that works until it is cancelled. */
    work: (title = 'A long task', message = {}) => open('working', undefined, title, message),
    /** Answers as another client would. */
    answer: ({ id, contextId }: Task, text: string) =>
      send({ messageId: randomUUID(), taskId: id, contextId, parts: [{ text }] }),
    /** Puts a task, in A2A's JSON form, straight into the store. */
    put: (task: Record<string, unknown>, tenant?: string) => store.save(Task.fromJSON(task), caller(tenant)),
    async close() {
      for (const { finish } of running.values()) finish();
      grpc?.server.forceShutdown();
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
export type PlainAgent = Awaited<ReturnType<typeof startPlainAgent>>;

async function serveGrpc(requestHandler, tls: PlainAgentOptions['tls']) {
  const { Server, ServerCredentials } = await import('@grpc/grpc-js');
  const { A2AService, grpcService, UserBuilder: users } = await import('@a2a-js/sdk/server/grpc');
  const server = new Server();
  const authorizations: unknown[] = [];
  const userBuilder = (call) => {
    authorizations.push(...call.metadata.get('authorization'));
    return users.noAuthentication();
  };
  server.addService(A2AService, grpcService({ requestHandler, userBuilder }));
  const credentials = tls
    ? ServerCredentials.createSsl(
        tls.ca ? Buffer.from(tls.ca) : null,
        [{ private_key: Buffer.from(tls.key), cert_chain: Buffer.from(tls.cert) }],
        tls.requestCert,
      )
    : ServerCredentials.createInsecure();
  const port = await new Promise<number>((resolve, reject) =>
    server.bindAsync('127.0.0.1:0', credentials, (error, bound) => (error ? reject(error) : resolve(bound))),
  );
  return { server, port, authorizations };
}
