import type { ReactNode } from 'react';
import { useState } from 'react';
import type { Source } from '../../shared/console/rows.ts';
import { isUnsent, plural } from '../../shared/console/wording.ts';
import { OfflineNote } from '../actions/offline-note.tsx';
import { useConsole, useSession } from '../store/hooks.ts';
import { Field, FormDialog } from '../ui/dialog.tsx';
import { Inline } from '../ui/text.tsx';

interface Props {
  source: Source;
  onClose: () => void;
}

export function AddSourceDialog({ onClose }: Pick<Props, 'onClose'>): ReactNode {
  const session = useSession();
  return (
    <FormDialog
      title="Add a source"
      confirm="Add source"
      submit={(field) =>
        session.call('addSource', {
          url: field('url'),
          name: field('name') || undefined,
          token: field('token') || undefined,
        })
      }
      onClose={onClose}
    >
      <Field
        label="URL"
        name="url"
        required
        placeholder="https://agent.example.com"
        spellCheck={false}
        hint="A Belay authority, or any A2A server. Belay finds out which it is."
      />
      <Field label="Name (optional)" name="name" />
      <Field
        label="Bearer token (optional)"
        name="token"
        type="password"
        hint="An authority needs one. It is kept in the system keychain, or in a private file where there is none."
      />
    </FormDialog>
  );
}

export function WatchTaskDialog({ source, onClose }: Props): ReactNode {
  const session = useSession();
  async function watch(taskId: string): Promise<void> {
    const node = await session.call('watchTask', { sourceId: source.id, taskId });
    session.navigate({ screen: 'operations', id: node.operationId, nodeId: node.id });
  }
  return (
    <FormDialog
      title={
        <>
          Watch a task on <Inline text={source.name} />
        </>
      }
      confirm="Watch"
      submit={(field) => watch(field('taskId'))}
      onClose={onClose}
    >
      <Field
        label="Task id"
        name="taskId"
        required
        spellCheck={false}
        hint="For a task that the server does not list."
      />
    </FormDialog>
  );
}

export function StartTaskDialog({ source, onClose }: Props): ReactNode {
  const session = useSession();
  const [actionId] = useState(() => crypto.randomUUID());
  return (
    <FormDialog
      title={
        <>
          Start a task on <Inline text={source.name} />
        </>
      }
      confirm="Send"
      submit={(field) => session.act(actionId, { kind: 'start', sourceId: source.id, text: field('text') })}
      onClose={onClose}
    >
      <label className="stack">
        <span className="label">First message</span>
        <textarea className="input" name="text" rows={4} required maxLength={20_000} />
      </label>
      <OfflineNote sourceId={source.id}>
        The message is saved on this device and sent when it is back.
      </OfflineNote>
    </FormDialog>
  );
}

export function RemoveSourceDialog({ source, onClose }: Props): ReactNode {
  const session = useSession();
  const outbox = useConsole((state) => state.outbox);
  const unsent = [...outbox.values()].filter((row) => row.sourceId === source.id && isUnsent(row)).length;
  return (
    <FormDialog
      title={
        <>
          Remove <Inline text={source.name} />
        </>
      }
      confirm="Remove"
      look="halt"
      submit={() => session.call('removeSource', { id: source.id })}
      onClose={onClose}
    >
      <p>
        This device forgets the source, its token and its cached tasks. Nothing is stopped, and the outbox
        keeps its record.
      </p>
      {unsent > 0 && (
        <p className="tone-warn toned">The outbox still holds {plural(unsent, 'unsent action')} for it.</p>
      )}
    </FormDialog>
  );
}
