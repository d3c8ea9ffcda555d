import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const PATH = '/callback';

export interface RedirectListener {
  uri: string;
  /** The URL that the provider sent the browser to. */
  arrival(signal: AbortSignal): Promise<URL>;
  close(): void;
}

/** Any page can call a loopback port, so a request without this sign-in's `state` is ignored. */
export async function listenForRedirect(state: string): Promise<RedirectListener> {
  const arrivals = new EventEmitter<{ arrived: [URL] }>();
  const server = createServer((request, response) => {
    const url = URL.parse(request.url ?? '', uri);
    const expected = url?.pathname === PATH && url.searchParams.get('state') === state;
    response.writeHead(expected ? 200 : 404, {
      'content-type': 'text/plain; charset=utf-8',
      'cache-control': 'no-store',
      connection: 'close',
    });
    if (!expected) response.end('Belay is not waiting for this sign-in.');
    else response.end('You can close this tab and return to Belay.', () => arrivals.emit('arrived', url));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const uri = `http://127.0.0.1:${(server.address() as AddressInfo).port}${PATH}`;
  return {
    uri,
    arrival: async (signal) => (await once(arrivals, 'arrived', { signal }))[0] as URL,
    close: () => server.close().closeAllConnections(),
  };
}
