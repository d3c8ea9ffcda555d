import type { BodyInput } from '../../../shared/protocol/routes.ts';
import { AuthorityRefusal } from '../../client/authority-client.ts';
import type { Crew, Worker } from './crew.ts';

type Opening = Partial<BodyInput<'openOperation'>> & Pick<BodyInput<'openOperation'>, 'title' | 'agent'>;

function open(crew: Crew, owner: string, opening: Opening): Promise<Worker> {
  return crew.open({ scopes: ['files:read:/shared/*'], owner: `${owner}@example.com`, ...opening });
}

/** Each opens one operation with one thing wrong in it, and returns its root. */
export const TROUBLES = {
  async lapsedLease(crew: Crew): Promise<Worker> {
    const opening = { title: 'Warehouse stock count', agent: 'forecaster', leaseSeconds: 2 };
    const root = await open(crew, 'logistics', opening);
    crew.abandon(root);
    return root;
  },

  async refusals(crew: Crew): Promise<Worker> {
    const root = await open(crew, 'sales', { title: 'Account research', agent: 'lead-researcher' });
    const { token } = await crew.delegate(root, 'retriever', 'Find salary bands');
    for (let file = 1; file <= 14; file++) {
      await crew.call('check', token, { scope: `files:read:/payroll/${file}` }).catch((error: unknown) => {
        if (!(error instanceof AuthorityRefusal)) throw error;
      });
    }
    return root;
  },

  async budget(crew: Crew): Promise<Worker> {
    const scope = 'translation:buy';
    const opening = { title: 'Manual translation', agent: 'translator', limits: { work: 1000 } };
    const root = await open(crew, 'marketing', { ...opening, scopes: [scope] });
    for (const language of ['Danish', 'Dutch', 'Polish', 'Korean']) {
      await perform(
        crew,
        root,
        { action: 'Order a translation', scope, args: { language }, cost: 242 },
        'done',
      );
    }
    return root;
  },

  async burst(crew: Crew): Promise<Worker> {
    const root = await open(crew, 'platform', { title: 'Broken link sweep', agent: 'code-scanner' });
    await Promise.all(Array.from({ length: 240 }, () => crew.delegate(root, 'retriever', 'Fetch the index')));
    return root;
  },

  async unknownEffect(crew: Crew): Promise<Worker> {
    const scope = 'payments:send';
    const root = await open(crew, 'finance', {
      title: 'Expense payout',
      agent: 'expense-checker',
      scopes: [scope],
    });
    const args = { claim: 20_417, amount: 1840, currency: 'EUR' };
    await perform(crew, root, { action: 'Pay an expense claim', scope, args }, 'unknown');
    return root;
  },

  async overdueApproval(crew: Crew): Promise<Worker> {
    const scope = 'accounts:disable';
    const opening = { title: 'Dormant account clean-up', agent: 'access-reviewer', scopes: [scope] };
    const root = await open(crew, 'security', opening);
    await crew.call('declareEffect', root.token, {
      action: 'Disable dormant accounts',
      scope,
      args: { accounts: 212, idleDays: 180 },
      approval: { question: 'Disable 212 accounts that have been idle for 180 days?', deadlineSeconds: 900 },
    });
    await crew.finish([root], 'input-required');
    return root;
  },
};
export type Trouble = keyof typeof TROUBLES;

/** Adds two nodes below `above`: one that ends, and its child, which goes on working. */
export async function plantOrphan(crew: Crew, above: Worker): Promise<Worker> {
  const parent = await crew.delegate(above, 'planner', 'Index the mailbox archive');
  const orphan = await crew.delegate(parent, 'extractor', 'Export mailbox attachments');
  await crew.finish([parent], 'completed');
  return orphan;
}

async function perform(
  crew: Crew,
  { token }: Worker,
  effect: BodyInput<'declareEffect'>,
  outcome: 'done' | 'unknown',
): Promise<void> {
  const { id, ticket } = await crew.call('declareEffect', token, effect);
  await crew.call('startEffect', ticket, { args: effect.args }, id);
  await crew.call('reportEffect', ticket, { outcome }, id);
}
