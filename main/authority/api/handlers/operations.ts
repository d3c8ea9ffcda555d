import { extend } from '../../../../shared/record/decide/controls.ts';
import { Refusal } from '../../../../shared/record/refusal.ts';
import type { Operation } from '../../../../shared/record/state.ts';
import { draftOperation, signReceipt } from '../../receipts.ts';
import { requireCommanderOrOwner } from '../../people/roles.ts';
import type { Handlers } from '../handler.ts';

export const operationHandlers: Handlers<'openOperation' | 'extendOperation'> = {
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
        transaction.directory.requireReviewed();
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
};

function requireRoot(operation: Operation, id: string): Operation {
  if (operation.id !== id)
    throw new Refusal('invalid_request', `Only a whole operation can be extended: ${operation.id}.`);
  return operation;
}
