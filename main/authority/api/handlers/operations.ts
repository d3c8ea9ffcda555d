import { extend } from '../../../../shared/record/decide/controls.ts';
import { countsOf, stopOver, verdictOn } from '../../../../shared/record/derive.ts';
import type { Json } from '../../../../shared/record/facts.ts';
import { Refusal } from '../../../../shared/record/refusal.ts';
import { find, subtree } from '../../../../shared/record/state.ts';
import type { Operation } from '../../../../shared/record/state.ts';
import { HEAD_TYPE } from '../../../audit/verify-record.ts';
import type { Head } from '../../../audit/verify-record.ts';
import { publishEntry } from '../../ledger/stream.ts';
import { draftOperation, signReceipt } from '../../receipts.ts';
import { effectRow, nodeRow } from '../../rows.ts';
import { requireCommanderOrOwner } from '../authenticate.ts';
import type { Handlers } from '../handler.ts';

export const operationHandlers: Handlers<'openOperation' | 'extendOperation' | 'status' | 'record' | 'keys'> =
  {
    async openOperation(services, { body, caller, retry }) {
      const opened = await draftOperation(services, {
        ...body,
        owner: body.owner ?? caller.name,
        by: caller.name,
      });
      const { id, receipt } = await services.ledger.write({
        needs: [],
        retry,
        run(transaction) {
          transaction.directory.trustedAgent(body.agent);
          return { id: transaction.open(opened).id, receipt: opened.receipt };
        },
      });
      return { id, receipt, grant: services.keys.mint('grant', id) };
    },

    async extendOperation(services, { id, body, caller, retry }) {
      const { ledger } = services;
      const { root, owner } = await ledger.read(id, (operation) => requireRoot(operation, id));
      const expiresAt = ledger.clock() + body.ttlSeconds * 1000;
      const receipt = await signReceipt(services, { ...root, node: id, owner, by: caller.name, expiresAt });
      return ledger.write({
        needs: [id],
        retry,
        run(transaction) {
          const operation = transaction.operation(id);
          requireCommanderOrOwner(caller, operation);
          transaction.append(operation, extend(operation, expiresAt, caller.name, receipt));
          return { expiresAt, receipt };
        },
      });
    },

    status: ({ ledger }, { id }) =>
      ledger.read(id, (operation) => {
        const top = find(operation.nodes, id);
        const nodes = [...subtree(top)];
        return {
          id,
          verdict: verdictOn(top),
          stop: stopOver(top) ?? nodes.find(({ stop }) => stop)?.stop ?? null,
          ...countsOf(top),
          nodes: nodes.map(nodeRow),
          effects: nodes.flatMap(({ effects }) => effects).map(effectRow),
        };
      }),

    async record({ ledger, keys }, { id }) {
      const entries = await ledger.store.read(id);
      const last = entries.at(-1);
      if (!last) throw new Refusal('not_found', `No operation has the id ${id}.`);
      const head: Head = { operation: id, length: entries.length, hash: last.hash };
      const signed = await keys.sign(HEAD_TYPE, { ...head, iat: Math.floor(ledger.clock() / 1000) });
      return { events: entries.map(publishEntry) as unknown as Json[], head: signed };
    },

    keys: async ({ keys }) => ({ keys: [keys.publicKey] }),
  };

function requireRoot(operation: Operation, id: string): Operation {
  if (operation.id !== id)
    throw new Refusal('invalid_request', `Only a whole operation can be extended: ${operation.id}.`);
  return operation;
}
