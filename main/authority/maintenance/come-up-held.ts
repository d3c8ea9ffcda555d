import { THE_AUTHORITY } from '../../../shared/record/deadlines.ts';
import { hold } from '../../../shared/record/decide/controls.ts';
import { isSettled } from '../../../shared/record/verdict.ts';
import { newId } from '../ids.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { BACKUP_MARK, INCOMPLETE_MARK } from './copy.ts';

/**
 * A backup does not know what was stopped, started or revoked after it was taken. So before an authority
 * serves one, everything in it that could still work is put on hold for a person to review.
 */
export async function comeUpHeld(ledger: Ledger): Promise<void> {
  if (await ledger.store.lookup('mark', INCOMPLETE_MARK)) {
    throw new Error('This database is a copy that was interrupted. Remove it, and restore or move again.');
  }
  const mark = await ledger.store.lookup('mark', BACKUP_MARK);
  if (!mark) return;
  const takenAt = Number(mark);
  const reason =
    `Restored from a backup of ${new Date(takenAt).toISOString()}. ` +
    'Since then this may have been stopped, and its queued effects may have run.';
  await ledger.write({
    needs: [],
    // Of replicas that start together, one does it.
    retry: { key: `restored ${mark}`, requestDigest: '' },
    run(transaction) {
      for (const { id } of ledger.operations()) {
        const { root } = transaction.operation(id);
        if (!isSettled(root.active))
          transaction.append(root, hold(root, newId(id, 'hold'), { by: THE_AUTHORITY, reason }));
      }
      transaction.appendToDirectory({ type: 'restored', by: THE_AUTHORITY, takenAt });
      transaction.put('mark', BACKUP_MARK, null);
    },
  });
}
