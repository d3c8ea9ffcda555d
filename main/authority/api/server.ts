import { fastify } from 'fastify';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { parseExactJson } from '../../../shared/protocol/exact-json.ts';
import { MAX_BODY_BYTES } from '../../../shared/protocol/fields.ts';
import { routes } from '../../../shared/protocol/routes.ts';
import type { CallName, Route, StreamName } from '../../../shared/protocol/routes.ts';
import { Refusal } from '../../../shared/record/refusal.ts';
import { followChanges } from '../feeds/changes.ts';
import { followEvents } from '../feeds/events.ts';
import type { Services } from '../services.ts';
import { authenticate, bearerOf } from './authenticate.ts';
import { answerCall } from './calls.ts';
import { EventStream } from './event-stream.ts';
import { addIntrospection } from './introspection.ts';
import { refusalOf, sendProblem } from './problems.ts';

type Request = FastifyRequest<{
  Params: { id?: string };
  Headers: { 'idempotency-key'?: string; 'last-event-id'?: string };
}>;

export function createServer(services: Services): FastifyInstance {
  const onError = (error: unknown, _request: FastifyRequest, reply: FastifyReply): void => {
    const refusal = refusalOf(error);
    if (refusal.code === 'internal') services.log.error({ err: error }, 'a request failed');
    sendProblem(reply, refusal);
  };
  const server = fastify({
    bodyLimit: MAX_BODY_BYTES,
    forceCloseConnections: true,
    exposeHeadRoutes: false,
    routerOptions: { maxParamLength: 1024 },
    frameworkErrors: onError,
  });
  server.setErrorHandler(onError);
  server.setNotFoundHandler((request, reply) => {
    sendProblem(reply, new Refusal('not_found', `There is no ${request.method} at this path.`));
  });
  void server.register(async (api) => addRoutes(api, services));
  return server;
}

function addRoutes(api: FastifyInstance, services: Services): void {
  // Whatever the Content-Type says, since `curl -d` labels JSON as a form.
  api.removeAllContentTypeParsers();
  api.addContentTypeParser('*', { parseAs: 'string' }, (_request, text, done) => done(null, text));
  addIntrospection(api, services);
  for (const [name, route] of Object.entries<Route>(routes)) {
    api.route({
      method: route.method,
      url: route.path,
      handler: (request: Request, reply) =>
        route.stream
          ? serveStream(services, name as StreamName, request, reply)
          : serveCall(services, name as CallName, request),
    });
  }
}

function serveCall(services: Services, name: CallName, { headers, params, body }: Request): Promise<unknown> {
  // Trimming also drops a byte order mark.
  const text = typeof body === 'string' ? body.trim() : '';
  return answerCall(services, name, {
    token: bearerOf(headers.authorization),
    id: params.id,
    readBody: () => (text === '' ? {} : parseExactJson(text)),
    idempotencyKey: headers['idempotency-key'],
  });
}

async function serveStream(
  services: Services,
  name: StreamName,
  request: Request,
  reply: FastifyReply,
): Promise<void> {
  const token = bearerOf(request.headers.authorization);
  const identify = () => authenticate(services, routes[name].bearer, token);
  await services.ledger.fresh();
  const caller = identify();
  const stream = new EventStream<unknown>(reply.hijack().raw, identify);
  const cursor = request.headers['last-event-id'];
  try {
    if (name === 'control') await services.controlStreams.serve(caller.name, stream);
    else await (name === 'changes' ? followChanges : followEvents)(services, stream, cursor);
  } catch (error) {
    if (!stream.signal.aborted && !(error instanceof Refusal))
      services.log.error({ err: error }, 'a stream failed');
  }
  stream.end();
}
