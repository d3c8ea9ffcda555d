import type { ReactNode } from 'react';
import type { OutboxRow } from '../../shared/console/rows.ts';
import { useSession } from '../store/hooks.ts';
import { Failure, useAttempt } from '../ui/attempt.tsx';
import { Button } from '../ui/button.tsx';

export function WithdrawButton({ row }: { row: OutboxRow }): ReactNode {
  const session = useSession();
  const attempt = useAttempt();
  return (
    <>
      {row.state === 'queued' && (
        <Button
          compact
          disabled={attempt.busy}
          onPress={() => attempt.run(() => session.call('withdraw', { id: row.id }))}
        >
          Withdraw
        </Button>
      )}
      <Failure attempt={attempt} />
    </>
  );
}
