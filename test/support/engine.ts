import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { onTestFinished } from 'vitest';
import { attach } from '../../main/console/attach.ts';
import { createCaller } from '../../shared/console/caller.ts';
import { unpackNodes } from '../../shared/console/packed-nodes.ts';
import { CLI, startTestAuthority } from './authority.ts';
import { listen } from './http-server.ts';

process.env.BELAY_SECRETS = 'file';

/** What a page does: it attaches, watches, and keeps the rows that it is sent. */
export async function openPage(home) {
  const attachment = await attach(home);
  onTestFinished(() => attachment.close());
  const link = attachment.link();
  const call = createCaller(link);
  const tables = {
    operations: new Map(),
    approvals: new Map(),
    effects: new Map(),
    outbox: new Map(),
    agents: new Map(),
  };
  const page = {
    ...tables,
    nodes: new Map(),
    sources: [],
    demo: null,
    links: [],
    notices: [],
    complete: false,
    link,
    call,
    act: (action, id = randomUUID()) => call('act', { id, action }),
    decide: (kind, { id, digest }, text = 'Because') => page.act({ kind, requestId: id, digest, text }),
    stop: (nodeId, reviewed = []) => page.act({ kind: 'stop', nodeId, reason: 'A test', reviewed }),
    state: (row) => page.outbox.get(row.id)?.state,
    close: () => attachment.close(),
  };

  function apply(rows, reset, { put, removed } = { put: [], removed: [] }) {
    if (reset) rows.clear();
    for (const id of removed) rows.delete(id);
    for (const row of put) rows.set(row.id, row);
  }
  await new Promise((loaded) =>
    link.onMessage((message) => {
      if (message.type === 'link') page.links.push(message.state);
      if (message.type === 'link' && message.state === 'up')
        link.send({ id: -1, call: 'watchOverview', params: null });
      if (message.type === 'notice') page.notices.push(message);
      if (message.type === 'tree') {
        const { nodes, operationId, reset, complete } = message;
        apply(page.nodes, reset, { ...nodes, put: unpackNodes(nodes.put, operationId) });
        page.complete = complete;
      }
      if (message.type !== 'overview') return;
      for (const [name, rows] of Object.entries(tables)) apply(rows, message.reset, message[name]);
      page.sources = message.sources ?? page.sources;
      if ('demo' in message) page.demo = message.demo;
      loaded();
    }),
  );
  return page;
}

/** Runs `belay` with no terminal. `done` has its exit code and output. */
export function startBelay(home, args, env = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    env: { ...process.env, BELAY_HOME: home, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const closed = once(child, 'close');
  // Before its data folder is removed.
  onTestFinished(() => (child.kill('SIGKILL'), closed));
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  const done = closed.then(([code]) => ({
    code,
    ...output,
    json: args.includes('--json') && output.stdout ? JSON.parse(output.stdout) : undefined,
  }));
  return { child, done };
}

/**
 * A real authority behind a relay. `network.mode` is `up`, `down`, `lose` (a write arrives, and its reply is
 * cut) or `hang` (a write arrives, and its reply never comes). `network.arrived` lists the writes that were taken.
 */
export async function relayedAuthority(config = {}) {
  const authority = await startTestAuthority({ config });
  const network = {
    mode: 'up',
    arrived: [],
    requests: [],
    set(mode) {
      network.mode = mode;
      if (mode === 'down') relay.server.closeAllConnections();
    },
  };
  const relay = await listen((incoming, outgoing) => {
    if (network.mode === 'down') return void incoming.socket.destroy();
    const { method, headers, url } = incoming;
    network.requests.push(url);
    const onward = request(authority.url + url, { method, headers, agent: false }, (reply) => {
      const taken = method === 'POST' && reply.statusCode === 200 && url !== '/v1/devices';
      if (taken) network.arrived.push(url);
      if (taken && network.mode === 'lose') outgoing.destroy();
      else if (!taken || network.mode === 'up')
        reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
    });
    incoming.pipe(onward).on('error', () => outgoing.destroy());
    outgoing.on('close', () => onward.destroy());
  });
  onTestFinished(async () => {
    await relay.close();
    await authority.close();
  });

  /** Parks a run on an effect that needs approval. */
  async function gate(run, approval = 'Pay 40?') {
    const effect = { action: 'pay', scope: 'payments:send', args: { amount: 40 }, approval };
    const declared = await authority.call('declareEffect', run.token, effect);
    return { ...(await authority.request(declared.requestId)), ticket: declared.ticket };
  }
  const events = async (id, type) =>
    (await authority.record(id)).events.filter((entry) => JSON.stringify(entry).includes(`"${type}"`));
  return { authority, network, gate, events, url: relay.url };
}
