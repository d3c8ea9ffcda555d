import type { AgentRow, Exposure } from '../../shared/protocol/rows.ts';
import { addCounts, noCounts } from '../../shared/record/counts.ts';
import { countsOf } from '../../shared/record/derive.ts';
import type { Node, Operation } from '../../shared/record/state.ts';
import { verdictOf } from '../../shared/record/verdict.ts';
import type { Services } from './services.ts';

export function agentRows({ ledger, controlStreams, presence }: Services): AgentRow[] {
  const rows = new Map<string, AgentRow>();
  for (const { name, key, url, policy, quarantine } of ledger.directory.agents.values()) {
    const contact = {
      keyIssuedAt: key?.issuedAt ?? null,
      connected: controlStreams.isConnected(name),
      lastContactAt: presence.lastContact(name),
    };
    rows.set(name, { name, url, policy, quarantine, ...contact, level: null, running: 0, refusals: null });
  }
  for (const operation of ledger.operations()) {
    for (const [name, { running, level, refusals }] of operation.agents) {
      const row = rows.get(name);
      if (!row) continue;
      row.running += running;
      row.level = level ?? row.level;
      if (!refusals) continue;
      const latest = row.refusals && row.refusals.at > refusals.at ? row.refusals : refusals;
      row.refusals = { ...latest, count: refusals.count + (row.refusals?.count ?? 0) };
    }
  }
  return [...rows.values()];
}

export function exposureOf(agent: string, operations: Operation[]): Exposure {
  const total = { active: noCounts(), stopped: noCounts() };
  const rows = operations.flatMap((operation) => {
    const tops = topmostOf(operation.root, agent);
    const own = { active: noCounts(), stopped: noCounts() };
    for (const counts of tops.map(countsOf)) {
      for (const sum of [own, total]) {
        addCounts(sum.active, counts.active);
        addCounts(sum.stopped, counts.stopped);
      }
    }
    const verdict = verdictOf(own.active, own.stopped, false);
    return tops.length > 0
      ? { id: operation.id, title: operation.root.title, verdict, nodeIds: tops.map(({ id }) => id) }
      : [];
  });
  return { agent, verdict: verdictOf(total.active, total.stopped, false), ...total, operations: rows };
}

/** Each subtree once, however many of the agent's nodes lie in it. */
function topmostOf(node: Node, agent: string): Node[] {
  return node.agent === agent ? [node] : node.children.flatMap((child) => topmostOf(child, agent));
}
