import type { ReactNode } from 'react';
import { useState } from 'react';
import type { Source } from '../../shared/console/rows.ts';
import { formatCount, HEALTH_WORDS } from '../../shared/console/wording.ts';
import { useConsole, useSession } from '../store/hooks.ts';
import { Failure, useAttempt } from '../ui/attempt.tsx';
import { Button } from '../ui/button.tsx';
import { Empty } from '../ui/empty.tsx';
import { Screen } from '../ui/screen.tsx';
import { Status } from '../ui/status.tsx';
import { Block, Inline, Line } from '../ui/text.tsx';
import { Time } from '../ui/time.tsx';
import { AddSourceDialog, RemoveSourceDialog, StartTaskDialog, WatchTaskDialog } from './source-dialogs.tsx';
import './sources.css';

const DIALOGS = { watch: WatchTaskDialog, start: StartTaskDialog, remove: RemoveSourceDialog };

function AddSourceButton(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button look="primary" onPress={() => setOpen(true)}>
        Add a source…
      </Button>
      {open && <AddSourceDialog onClose={() => setOpen(false)} />}
    </>
  );
}

export function FirstRun(): ReactNode {
  return (
    <Empty title="Connect Belay to your agents" action={<AddSourceButton />}>
      Add any A2A server to watch its tasks and answer its questions, or a Belay authority to also stop whole
      operations, with evidence. To look around first, run <code className="mono">belay demo</code>.
    </Empty>
  );
}

function SourceCard({ source }: { source: Source }): ReactNode {
  const [open, setOpen] = useState<keyof typeof DIALOGS | null>(null);
  const OpenDialog = open && DIALOGS[open];
  const { name, url, kind, health, freshAt, identity, remaining, problem, notice } = source;
  return (
    <li className="card stack source-card">
      <div className="row">
        <h2 className="source-name">
          <Line text={name} />
        </h2>
        <span className="tag">{kind === 'authority' ? 'authority' : 'plain A2A'}</span>
        <span className="grow" />
        <Status words={HEALTH_WORDS[health]} />
      </div>
      <Line className="muted mono" text={url} />
      {problem && (
        <div className={`callout tone-${health === 'offline' ? 'warn' : 'bad'}`}>
          <Block text={problem} />
        </div>
      )}
      {notice && (
        <div className="callout tone-active">
          <Block text={notice} />
        </div>
      )}
      <div className="row wrap">
        <p className="muted grow">
          {freshAt === null ? (
            'Never synced'
          ) : (
            <>
              Last heard from <Time at={freshAt} as="ago" />
            </>
          )}
          {remaining > 0 && ` · ${formatCount(remaining)} rows to go`}
          {identity && (
            <>
              {' '}
              · signed in as <Inline text={`${identity.name} (${identity.role})`} />
            </>
          )}
        </p>
        {source.can.includes('start') && (
          <Button compact onPress={() => setOpen('start')}>
            Start a task…
          </Button>
        )}
        {kind === 'a2a' && (
          <Button compact onPress={() => setOpen('watch')}>
            Watch a task…
          </Button>
        )}
        <Button compact onPress={() => setOpen('remove')}>
          Remove…
        </Button>
      </div>
      {OpenDialog && <OpenDialog source={source} onClose={() => setOpen(null)} />}
    </li>
  );
}

export function SourcesScreen(): ReactNode {
  const session = useSession();
  const sources = useConsole((state) => state.sources);
  const sync = useAttempt();
  const tools = sources.length > 0 && (
    <>
      <Button disabled={sync.busy} onPress={() => sync.run(() => session.call('sync', null))}>
        Sync now
      </Button>
      <AddSourceButton />
    </>
  );
  return (
    <Screen title="Sources" note="Authorities and plain A2A servers" tools={tools}>
      {sources.length === 0 ? (
        <FirstRun />
      ) : (
        <div className="source-list stack loose">
          <Failure attempt={sync} />
          <ul className="stack loose">
            {sources.map((source) => (
              <SourceCard key={source.id} source={source} />
            ))}
          </ul>
        </div>
      )}
    </Screen>
  );
}
