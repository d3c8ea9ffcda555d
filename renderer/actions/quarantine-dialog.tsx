import type { ReactNode } from 'react';
import { useState } from 'react';
import { ask } from '../../shared/console/caller.ts';
import type { Exposure } from '../../shared/console/rows.ts';
import type { StopPreview } from '../../shared/console/wording-stop.ts';
import { stopPreview } from '../../shared/console/wording-stop.ts';
import { phrase, plural } from '../../shared/console/wording.ts';
import { quarantineRoute } from '../incident/quarantine-state.ts';
import { useConsole, useSession, useSource } from '../store/hooks.ts';
import { FormDialog } from '../ui/dialog.tsx';
import { useLoaded } from '../ui/loaded.ts';
import { Inline } from '../ui/text.tsx';
import { timeOfInput } from '../ui/time-input.ts';
import { ReasonField, titled } from './dialog-parts.tsx';
import { OfflineNote } from './offline-note.tsx';
import { ReachPreview } from './reach-preview.tsx';
import { SinceField } from './since-field.tsx';

function quarantinePreview(exposure: Exposure | undefined, reported: boolean): StopPreview {
  const counted = exposure && stopPreview(exposure.active, 'guarded', 0);
  const where = exposure ? plural(exposure.operations.length, 'operation') : 'every operation';
  return {
    reaches: [
      phrase('Disables the agent’s key', 'good'),
      phrase(`Stops its work, and all below it, in ${where}`, 'good'),
      ...(counted?.reaches ?? []),
    ],
    cannot: [
      phrase('Confirm the agent’s own tasks: someone must attest', 'warn'),
      ...(counted?.cannot ?? []),
      ...(reported ? [phrase('Cancel tasks on plain servers: review those in each operation', 'warn')] : []),
    ],
  };
}

export function QuarantineDialog({ sourceId, agent }: { sourceId: string; agent: string }): ReactNode {
  const session = useSession();
  const [actionId] = useState(() => crypto.randomUUID());
  const [typed, setTyped] = useState('');
  const since = timeOfInput(typed);
  const live = useSource(sourceId)?.health === 'live';
  const { value, error, loading } = useLoaded(live ? `since ${since}` : undefined, () =>
    ask(session.call, sourceId, 'exposure', { id: agent, body: { since } }),
  );
  const reported = useConsole(
    ({ operations }) => value?.operations.some(({ id }) => operations.get(id)?.verified) ?? false,
  );

  async function submit(reason: string): Promise<void> {
    await session.act(actionId, { kind: 'quarantine', sourceId, agent, reason, since });
    session.navigate(quarantineRoute(sourceId, agent));
  }

  return (
    <FormDialog
      title={titled('Quarantine', agent)}
      confirm="Quarantine"
      look="halt"
      submit={(field) => submit(field('reason'))}
      onClose={() => session.setPrompt(null)}
    >
      <ReasonField />
      <SinceField
        label="Compromised since when?"
        hint="From then on its own reports confirm nothing, so work that it has finished since is reopened. Empty means now."
        value={typed}
        onChange={setTyped}
      />
      <ReachPreview {...quarantinePreview(loading ? undefined : value, reported)} />
      <p className="muted" role="status">
        The stops cannot be undone. {loading && 'Counting its work; you need not wait.'}
        {error && <Inline text={`Its work could not be counted: ${error}`} />}
      </p>
      <OfflineNote sourceId={sourceId}>
        The quarantine is saved on this device and goes first on reconnecting. Until then it is not in force.
      </OfflineNote>
    </FormDialog>
  );
}
