import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { TaskState } from '@a2a-js/sdk';
import { request } from 'undici';
import { listen } from '../../support/http-server.ts';
import { callerOf, startAgents } from '../agents.ts';
import type { Bench } from '../bench.ts';
import { alone } from '../figures.ts';
import { median, sample, timed } from '../measuring.ts';

export async function* measure(bench: Bench) {
  /** The two ways take turns, so that both meet the same load. */
  async function added(name: string, [direct, through], call, calls = 1000, pauseMs = 0) {
    const time = async (way) => (pauseMs && (await sleep(pauseMs)), timed(() => call(way)));
    const difference = async () => -(await time(direct)) + (await time(through));
    return alone(name, 'ms', median(await sample(bench.size(calls), difference, bench.size(calls))), 2);
  }

  const upstream = await listen((incoming, response) =>
    incoming.resume().on('end', () => response.end('{}')),
  );
  bench.defer(upstream.close);
  const routes = [{ methods: ['GET', 'POST'], path: '/*', scope: 'files:{path}' }];
  const files = { kind: 'gateway', upstream: upstream.url, headers: { 'x-key': 'secret' }, routes };
  const authority = await bench.authority({ config: { credentials: { files } } });
  const { token } = await authority.begin();
  const send = (method: string, body?: string) => async (base: string) => {
    const response = await request(`${base}/a`, {
      method,
      body,
      headers: { authorization: `Bearer ${token}` },
    });
    assert.equal(await response.body.text(), '{}');
  };
  const bases = [upstream.url, `${authority.url}/v1/gateway/files`];
  yield await added('Added by the gateway to a read', bases, send('GET'));
  yield await added('Added by the gateway to a write', bases, send('POST', '{}'));

  const [agent] = (await startAgents(bench, 1)).agents;
  const policy = { callers: ['*'], owner: 'bench@example.com', scopes: [] };
  const env = {
    BELAY_AUTHORITY: authority.url,
    BELAY_AGENT_KEY: await authority.agent('proxied', { policy }),
  };
  const flags = ['--agent', 'proxied', '--upstream', agent.url, '--port', '0', '--outbound-port', '0'];
  const callers = [agent, await callerOf((await bench.serve(bench.folder(), ['proxy', ...flags], env)).url)];
  const { id } = await agent.start('work');
  yield await added('Added by the proxy to `GetTask`', callers, (caller) => caller.get(id));
  const start = async (caller) =>
    assert.equal((await caller.start('work')).status.state, TaskState.TASK_STATE_WORKING);
  // The pause lets the proxy begin to follow one task before the next is timed.
  yield await added('Added by the proxy to a new task', callers, start, 200, 8);
}
