import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { request } from 'undici';
import { CLI, spawnAuthority } from '../support/authority.ts';
import { startPlainAgent } from '../support/plain-agent.ts';

// What the proxy adds to a call. Calls alternate between the two paths, so that both meet the same load.
const WARM_UP = 1000;
const CALLS = 500;

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

async function timed(url, method, params) {
  const headers = { 'content-type': 'application/json', 'a2a-version': '1.0' };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
  const start = performance.now();
  const { result } = await (await request(url, { method: 'POST', headers, body })).body.json();
  if (!result || result.task?.status.state === 'TASK_STATE_REJECTED') throw new Error(`${method} failed.`);
  return performance.now() - start;
}

const authority = await spawnAuthority();
const agent = await startPlainAgent();
const policy = { callers: ['*'], owner: 'bench@example.com', scopes: [] };
const env = {
  ...process.env,
  BELAY_HOME: authority.home,
  BELAY_AUTHORITY: authority.url,
  BELAY_AGENT_KEY: await authority.agent('plain', { policy }),
};
const flags = ['--json', '--agent', 'plain', '--upstream', agent.url, '--port', '0', '--outbound-port', '0'];
const proxy = spawn(process.execPath, [CLI, 'proxy', ...flags], {
  env,
  stdio: ['ignore', 'pipe', 'inherit'],
});
try {
  const { url } = JSON.parse((await once(createInterface({ input: proxy.stdout }), 'line'))[0]);
  const { id } = await agent.work();
  const newTask = () => ({
    message: { messageId: crypto.randomUUID(), role: 'ROLE_USER', parts: [{ text: 'Pay' }] },
    configuration: { returnImmediately: true },
  });
  for (const [method, paramsOf, pauseMs] of [
    ['GetTask', () => ({ id }), 0],
    // The pause lets the proxy register each task's question before the next call is timed.
    ['SendMessage', newTask, 20],
  ]) {
    const times = [[], []];
    for (let call = 0; call < WARM_UP + CALLS; call++) {
      times[0].push(await timed(`${agent.url}/a2a`, method, paramsOf()));
      times[1].push(await timed(url, method, paramsOf()));
      if (pauseMs) await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    const [direct, proxied] = times.map((each) => median(each.slice(WARM_UP)));
    const [a, b, added] = [direct, proxied, proxied - direct].map((ms) => ms.toFixed(2));
    console.log(`${method} at p50: ${a} ms direct, ${b} ms proxied, ${added} ms added`);
  }
  const commits = [];
  for (let call = 0; call < CALLS; call++) {
    const start = performance.now();
    const { token } = await authority.call('claimStanding', env.BELAY_AGENT_KEY, { title: 'Pay' });
    await authority.call('bindTask', token, { taskId: crypto.randomUUID() });
    commits.push(performance.now() - start);
  }
  console.log(`The authority's claim and binding alone at p50: ${median(commits).toFixed(2)} ms`);
} finally {
  proxy.kill();
  await once(proxy, 'exit');
  await Promise.all([agent.close(), authority.close()]);
}
