import type { ReactNode } from 'react';
import { useState } from 'react';
import type { MAX_ACTIONS_AT_ONCE } from '../../shared/console/actions.ts';
import { hasCeased, hasUsableCredentials } from '../../shared/console/available-actions.ts';
import type { TreeNode } from '../../shared/console/rows.ts';
import { isContradicted } from '../../shared/console/wording-node.ts';
import { CESSATION_WORDS, CREDENTIAL_WORDS, formatCount, plural } from '../../shared/console/wording.ts';
import { useSession } from '../store/hooks.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { ReasonField, titled } from './dialog-parts.tsx';
import { OfflineNote } from './offline-note.tsx';
import { TaskChecklist } from './task-checklist.tsx';

// Held to the engine's limit by its type: importing the value would bring the schemas into the page.
const MOST_AT_ONCE: typeof MAX_ACTIONS_AT_ONCE = 5000;

function openFacts(node: TreeNode): string {
  const cessation = isContradicted(node)
    ? 'Heard from after an earlier attestation'
    : CESSATION_WORDS[node.cessation].label;
  return `${cessation}. Credentials: ${CREDENTIAL_WORDS[node.credentials].label.toLowerCase()}.`;
}

function CredentialsChoice({ required, single }: { required: boolean; single: boolean }): ReactNode {
  return (
    <div>
      <label className="choice">
        <input type="checkbox" name="credentials" required={required} />
        {single ? 'Its' : 'Their'} credentials can no longer be used either
      </label>
      <p className="muted small">
        Only if you have seen to it yourself. While one is open, the work is not contained.
      </p>
    </div>
  );
}

export function AttestDialog(props: { nodes: TreeNode[]; onClose: () => void }): ReactNode {
  const session = useSession();
  // What the person read is what they answer for, whatever arrives meanwhile.
  const [nodes] = useState(() => props.nodes.slice(0, MOST_AT_ONCE));
  const [batchId] = useState(() => crypto.randomUUID());
  const only = nodes.length === 1 ? nodes[0] : undefined;
  const [chosen, setChosen] = useState<ReadonlySet<string>>(new Set(only && [only.id]));
  const targets = nodes.filter(({ id }) => chosen.has(id));

  async function submit(reason: string, credentials: boolean): Promise<void> {
    if (targets.length === 0) throw new Error('Choose the tasks that you have checked.');
    const rows = nodes.flatMap((node, index) => {
      if (!chosen.has(node.id) || (hasCeased(node) && !credentials)) return [];
      return {
        id: `${batchId}-${index}`,
        action: { kind: 'attest', nodeId: node.id, reason, credentials } as const,
      };
    });
    if (only && rows[0]) return session.act(rows[0].id, rows[0].action);
    await session.call('actAll', rows);
    session.say({ title: `${plural(rows.length, 'attestation')} saved`, route: '#/outbox' });
  }

  return (
    <FormDialog
      title={only ? titled('Attest', `${only.agent}: ${only.title}`) : 'Attest several tasks'}
      confirm={only ? 'Attest' : `Attest ${plural(targets.length, 'task')}`}
      submit={(field) => submit(field('reason'), field('credentials') !== '')}
      onClose={props.onClose}
    >
      <p>
        You state, in your own name, that you have checked and that the work has ended. It will read as
        attested, never as confirmed. If the work is heard from again, the incident reopens.
      </p>
      {!only && (
        <TaskChecklist
          title={`${formatCount(chosen.size)} of ${formatCount(nodes.length)} chosen`}
          nodes={nodes}
          noteOf={openFacts}
          chosen={chosen}
          onChange={setChosen}
        />
      )}
      {props.nodes.length > MOST_AT_ONCE && (
        <p className="muted">These are the first {formatCount(MOST_AT_ONCE)}. Attest again for the rest.</p>
      )}
      <ReasonField />
      {targets.some(hasUsableCredentials) && (
        <CredentialsChoice required={targets.every(hasCeased)} single={targets.length === 1} />
      )}
      {[...new Set(targets.map(({ sourceId }) => sourceId))].map((sourceId) => (
        <OfflineNote key={sourceId} sourceId={sourceId}>
          This is saved on this device, and may not count until it is back.
        </OfflineNote>
      ))}
    </FormDialog>
  );
}
