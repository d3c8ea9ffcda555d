import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';

/** A plain HTTP server on loopback. */
export async function listen(handler, port = 0) {
  const server = createServer(handler).listen(port, '127.0.0.1');
  await once(server, 'listening');
  return {
    server,
    url: `http://127.0.0.1:${server.address().port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

/**
 * A free port for a server that will be down for a while. It is below those that the system hands out, so
 * that nothing else gets it meanwhile, and each of Vitest's workers draws from its own.
 */
export async function lastingPort() {
  for (;;) {
    const port = 12_000 + 8 * randomInt(2500) + (Number(process.env.VITEST_POOL_ID ?? 0) % 8);
    const probe = await listen(() => {}, port).catch(() => {});
    if (probe) return probe.close().then(() => port);
  }
}
