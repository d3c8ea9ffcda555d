import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { Network } from '../../main/a2a/network.ts';
import { listen } from '../support/http-server.ts';

async function send(handler, init = {}) {
  const { url, close } = await listen(handler);
  const network = new Network({ settings: { url }, secrets: {} });
  onTestFinished(() => network.close().then(close));
  return network.send(new URL(url), init);
}

const gzipped = (status, text) => (_request, response) =>
  response.writeHead(status, { 'content-encoding': 'gzip' }).end(gzipSync(text));

test.each([200, 404])('a compressed answer with status %i is read', async (status) => {
  expect(await (await send(gzipped(status, '{"a":"é"}'))).json()).toEqual({ a: 'é' });
});

test('the size limit applies to what an answer unpacks to', async () => {
  await expect(send(gzipped(200, ' '.repeat(20_000_000)))).rejects.toMatchObject({ kind: 'oversized' });
});

test('leaving a silent stream closes its socket', async () => {
  let closed = false;
  const { body } = await send(
    (_request, response) => {
      response.once('close', () => (closed = true));
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write(':\n\n');
    },
    { headers: { accept: 'text/event-stream' } },
  );
  const reader = body.getReader();
  expect((await reader.read()).done).toBe(false);
  await reader.cancel();
  await expect.poll(() => closed).toBe(true);
});
