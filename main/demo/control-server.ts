import { rmSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import express from 'express';
import writeFileAtomic from 'write-file-atomic';
import type { Demo, DemoCommand } from './demo.ts';
import { bears, listen, LOOPBACK, newToken } from './loopback.ts';

const COMMANDS: DemoCommand[] = ['reset', 'go-offline', 'go-online', 'return-worker'];

function addressFile(home: string): string {
  return join(home, 'demo.json');
}

/** Lets the console of this data folder steer the demo. Returns a function that ends that. */
export async function serveControls(home: string, demo: Demo): Promise<() => void> {
  const token = newToken();
  const app = express()
    .use((request, response, next) => (bears(request, token) ? next() : response.sendStatus(401)))
    .get('/state', (_request, response) => response.json(demo.state));
  for (const command of COMMANDS) {
    app.post(`/${command}`, async (_request, response) => response.json(await demo.obey(command)));
  }
  const server = createServer(app);
  await writeFileAtomic(addressFile(home), JSON.stringify({ url: await listen(server), token }), {
    mode: 0o600,
  });
  return () => {
    rmSync(addressFile(home), { force: true });
    server.close();
    server.closeAllConnections();
  };
}

/** A demo that was killed leaves its file behind, so only an answer counts. */
export async function isRunning(home: string): Promise<boolean> {
  try {
    const { url, token } = JSON.parse(await readFile(addressFile(home), 'utf8')) as {
      url: string;
      token: string;
    };
    const options = { headers: { authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(2000) };
    return (await fetch(`http://${LOOPBACK}:${new URL(url).port}/state`, options)).ok;
  } catch {
    return false;
  }
}
