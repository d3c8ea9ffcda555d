import type { Signed } from '../../../shared/record/events.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { Transaction } from '../ledger/transaction.ts';
import { requireCommanderOrOwner } from '../people/roles.ts';
import type { Call } from './handler.ts';

/** Any call in which a person gives a reason. */
export type ReasonedCall = Omit<Call<'stop'>, 'body'> & { body: { reason: string } };

/** A write by a commander, or by the operation's owner. It goes ahead of whatever agents have queued. */
export function writeAsCommander<Result>(
  ledger: Ledger,
  { id, body, caller, retry }: ReasonedCall,
  run: (transaction: Transaction, act: Signed) => Result,
): Promise<Result> {
  return ledger.write({
    needs: [id],
    urgent: true,
    retry,
    run(transaction) {
      requireCommanderOrOwner(caller, transaction.operation(id));
      return run(transaction, { by: caller.name, reason: body.reason });
    },
  });
}
