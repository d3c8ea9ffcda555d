import type { ReactNode } from 'react';
import { ask } from '../../shared/console/caller.ts';
import { mayAsk } from '../../shared/console/roles.ts';
import type { Source } from '../../shared/console/rows.ts';
import { ReasonField } from '../actions/dialog-parts.tsx';
import { useConsole, useSession } from '../store/hooks.ts';
import { Banner } from '../ui/banner.tsx';
import { DialogButton } from '../ui/dialog-button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { useLoaded } from '../ui/loaded.ts';
import { Block, Inline, Line } from '../ui/text.tsx';
import { Time } from '../ui/time.tsx';

interface Props {
  source: Source;
  onClose: () => void;
}

function TrustDialog({ source, onClose }: Props): ReactNode {
  const session = useSession();
  return (
    <FormDialog
      title={<Inline text={`Trust ${source.name} as it is now?`} />}
      confirm="Trust it"
      look="halt"
      submit={() => session.call('trustSource', { sourceId: source.id })}
      onClose={onClose}
    >
      {source.alarms.map((alarm) => (
        <Block key={alarm} text={alarm} />
      ))}
      <p>
        First ask its admin whether they restored a backup or changed its key. If nobody did, treat this as an
        incident. Trusting it pins its present key and history on this device, in place of what was seen
        before.
      </p>
    </FormDialog>
  );
}

function RestoreReview({ source }: { source: Source }): ReactNode {
  const session = useSession();
  const me = useLoaded(`${source.id} ${source.health} ${source.alarms.join()}`, () =>
    ask(session.call, source.id, 'me'),
  );
  const restored = me.value?.restored;
  if (!restored) return null;
  const review = (reason: string): Promise<unknown> =>
    ask(session.call, source.id, 'reviewRestore', { body: { reason } }).then(me.reload);
  const dialog = (close: () => void): ReactNode => (
    <FormDialog
      title="Review the restore"
      confirm="Mark as reviewed"
      submit={(field) => review(field('reason'))}
      onClose={close}
    >
      <p>
        The backup was taken at <Time at={restored.takenAt} />, and knows of no stop, revocation or decision
        since. Repeat those first. After this review, operations open and decisions count again; held
        operations stay held until someone releases them.
      </p>
      <ReasonField />
    </FormDialog>
  );
  return (
    <div className="callout tone-warn row">
      <p className="grow">
        No operation opens and no decision counts until an admin has reviewed the restore.
      </p>
      <DialogButton compact dialog={dialog}>
        Review the restore…
      </DialogButton>
    </div>
  );
}

export function Alarms({ source }: { source: Source }): ReactNode {
  return (
    <>
      {source.alarms.length > 0 && (
        <div className="callout tone-bad row">
          <div className="stack grow">
            {source.alarms.map((alarm) => (
              <Block key={alarm} text={alarm} />
            ))}
          </div>
          <DialogButton compact dialog={(close) => <TrustDialog source={source} onClose={close} />}>
            Trust it again…
          </DialogButton>
        </div>
      )}
      {mayAsk(source, 'reviewRestore') && <RestoreReview source={source} />}
    </>
  );
}

/** For every screen, since all that an authority shows is in doubt. */
export function AlarmBanners(): ReactNode {
  const sources = useConsole((state) => state.sources);
  return sources
    .filter(({ alarms }) => alarms.length > 0)
    .map(({ id, name, alarms }) => (
      <Banner key={id} grave title="Check this authority" link={{ href: '#/sources', text: 'Open sources' }}>
        <Line text={`${name}: ${alarms.join(' ')}`} />
      </Banner>
    ));
}
