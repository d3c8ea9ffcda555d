import { quarantine } from '../../../../shared/record/decide/controls.ts';
import { Refusal } from '../../../../shared/record/refusal.ts';
import { randomId } from '../../ids.ts';
import type { Handlers } from '../handler.ts';
import type { Operation } from '../../../../shared/record/state.ts';
import { agentRows, exposureOf } from '../../agent-rows.ts';
import { wakeAt } from '../../ledger/memory.ts';
import type { Directory, DirectoryEvent } from '../../directory.ts';
import type { Retry } from '../../ledger/write.ts';
import type { Services } from '../../services.ts';

export const agentHandlers: Handlers<
  | 'addAgent'
  | 'listAgents'
  | 'updateAgent'
  | 'rotateAgentKey'
  | 'revokeAgentKey'
  | 'exposure'
  | 'quarantine'
  | 'reinstate'
> = {
  addAgent: (services, { body: { name, url = null, policy = null }, caller, retry }) =>
    issueKey(services, name, retry, (directory, keyId) => {
      if (directory.agents.has(name)) {
        throw new Refusal('conflict', `An agent named ${name} already exists.`, { field: 'name' });
      }
      return { type: 'agent-added', by: caller.name, name, url, policy, keyId };
    }),

  listAgents: (services) => services.ledger.look(() => agentRows(services)),

  async exposure({ ledger }, { id: name, body }) {
    const since = body.since ?? ledger.directory.agent(name).quarantine?.since ?? ledger.clock();
    const open = [...ledger.operations()].filter((each) => each.agents.has(name) && wakeAt(each) === 0);
    const operations: Operation[] = [];
    for (const id of new Set([...open.map((each) => each.id), ...(await ledger.store.heldBy(name, since))])) {
      operations.push(await ledger.read(id, (operation) => operation));
    }
    return ledger.look(() => exposureOf(name, operations));
  },

  updateAgent: ({ ledger }, { id: name, body, caller, retry }) =>
    ledger.write({
      needs: [],
      retry,
      run(transaction) {
        const agent = transaction.directory.agent(name);
        const { url = agent.url, policy = agent.policy } = body;
        transaction.appendToDirectory({ type: 'agent-updated', by: caller.name, name, url, policy });
        return {};
      },
    }),

  rotateAgentKey: (services, { id: name, caller, retry }) =>
    issueKey(services, name, retry, (directory, keyId) => {
      directory.trustedAgent(name);
      return { type: 'agent-key-set', by: caller.name, name, keyId };
    }),

  revokeAgentKey: ({ ledger }, { id: name, caller, retry }) =>
    ledger.write({
      needs: [],
      urgent: true,
      retry,
      run(transaction) {
        if (transaction.directory.agent(name).key)
          transaction.appendToDirectory({ type: 'agent-key-set', by: caller.name, name, keyId: null });
        return {};
      },
    }),

  /** One commit disables the key and stops the agent's work everywhere. */
  async quarantine({ ledger }, { id: name, body, caller, retry }) {
    const since = Math.min(body.since ?? Infinity, ledger.clock());
    const act = { by: caller.name, reason: `${name} was quarantined: ${body.reason}` };
    return ledger.write({
      needs: await ledger.store.heldBy(name, since),
      urgent: true,
      retry,
      run(transaction) {
        const earliest = Math.min(since, transaction.directory.agent(name).quarantine?.since ?? Infinity);
        transaction.appendToDirectory({
          type: 'agent-quarantined',
          name,
          by: act.by,
          reason: body.reason,
          since: earliest,
        });
        const operations: string[] = [];
        for (const operation of ledger.operations()) {
          if (!operation.agents.has(name)) continue;
          transaction.operation(operation.id);
          const logged = transaction.entries.length;
          transaction.append(operation, quarantine(operation, name, since, act));
          if (transaction.entries.length > logged) operations.push(operation.id);
        }
        return { operations };
      },
    });
  },

  reinstate: (services, { id: name, body, caller, retry }) =>
    issueKey(services, name, retry, (directory, keyId) => {
      if (!directory.agent(name).quarantine) throw new Refusal('conflict', `${name} is not quarantined.`);
      return { type: 'agent-reinstated', name, by: caller.name, reason: body.reason, keyId };
    }),
};

/** Logs the event that gives an agent a new key, which ends any that it had. */
async function issueKey(
  { ledger, keys }: Services,
  name: string,
  retry: Retry | undefined,
  decide: (directory: Directory, keyId: string) => DirectoryEvent,
): Promise<{ name: string; key: string }> {
  const keyId = await ledger.write({
    needs: [],
    urgent: true,
    retry,
    run(transaction) {
      const id = randomId();
      transaction.appendToDirectory(decide(transaction.directory, id));
      return id;
    },
  });
  return { name, key: keys.mint('agent', keyId) };
}
