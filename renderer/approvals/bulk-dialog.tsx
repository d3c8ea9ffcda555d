import type { ReactNode } from 'react';
import { memo, useState } from 'react';
import { answersFor, obstacle } from '../../shared/console/quorum.ts';
import type { Approval, Source } from '../../shared/console/rows.ts';
import { safeLine } from '../../shared/console/untrusted-text.ts';
import { ACTION_NAMES, plural } from '../../shared/console/wording.ts';
import { useConsole, useSession } from '../store/hooks.ts';
import { belowTitle, shortLine } from '../ui/clip.ts';
import { Field, FormDialog } from '../ui/dialog.tsx';
import { ScrollingList } from '../ui/scrolling-list.tsx';
import { Block, Inline, Line } from '../ui/text.tsx';
import { useArmed } from './keys.ts';
import { Proposal, WillSend } from './proposal.tsx';
import { headline } from './headline.ts';
import type { Selection } from './selection.ts';

type Kind = 'approve' | 'reject';

interface Props {
  kind: Kind;
  selection: Selection;
  waiting: Approval[];
  onClose: () => void;
}

function whyLeftOut(
  kind: Kind,
  chosen: Approval,
  now: Approval | undefined,
  sources: Source[],
): string | null {
  if (now?.digest !== chosen.digest) return 'It changed or ended after you selected it.';
  const source = sources.find(({ id }) => id === now.sourceId);
  if (answersFor(now, source).includes(kind)) return null;
  return obstacle(now, source)?.why ?? 'It does not take this answer.';
}

const Item = memo(function Item(props: {
  approval: Approval;
  kind: Kind;
  leftOut: string | null;
}): ReactNode {
  const { approval, kind, leftOut } = props;
  const words = belowTitle(approval.question).trim();
  const saysMore = safeLine(words) !== shortLine(headline(approval));
  return (
    <li className={`stack ${leftOut ? 'callout tone-warn' : 'card'}`}>
      <div className="pair">
        <Inline className="strong" text={headline(approval)} />
        <Line className="muted small" text={approval.chain.join(' › ')} />
      </div>
      {leftOut ? (
        <Block text={`Left out. ${leftOut}`} />
      ) : (
        <>
          {saysMore && <Block text={words} />}
          <Proposal approval={approval} />
          <WillSend approval={approval} answers={[kind]} />
        </>
      )}
    </li>
  );
});

/** The list is that of the selection, so it can lose a request while the person reads, but never gain one. */
export function BulkDialog({ kind, selection, waiting, onClose }: Props): ReactNode {
  const session = useSession();
  const sources = useConsole((state) => state.sources);
  const armed = useArmed();
  const [formId] = useState(() => crypto.randomUUID());
  const current = new Map(waiting.map((approval) => [approval.id, approval]));
  const items = [...selection.chosen.values()].map((approval, index) => ({
    id: `${formId}-${index}`,
    approval,
    leftOut: whyLeftOut(kind, approval, current.get(approval.id), sources),
  }));
  const included = items.filter(({ leftOut }) => leftOut === null);

  async function submit(text: string): Promise<void> {
    if (included.length === 0) throw new Error('None of these can be decided this way.');
    const actions = included.map(({ id, approval }) => ({
      id,
      action: { kind, requestId: approval.id, digest: approval.digest, text },
    }));
    const rows = await session.call('actAll', actions);
    session.say({ title: `Saved ${plural(rows.length, 'decision')}`, route: '#/outbox' });
    selection.set([]);
  }

  return (
    <FormDialog
      title={`${ACTION_NAMES[kind]} ${included.length} of ${items.length} selected`}
      confirm={`${ACTION_NAMES[kind]} ${plural(included.length, 'request')}`}
      disabled={!armed}
      submit={(field) => submit(field('text'))}
      onClose={onClose}
    >
      <ScrollingList label="Selected requests">
        {items.map(({ id, approval, leftOut }) => (
          <Item key={id} approval={approval} kind={kind} leftOut={leftOut} />
        ))}
      </ScrollingList>
      <Field
        label={kind === 'reject' ? 'Reason' : 'Reason (optional)'}
        name="text"
        required={kind === 'reject'}
        maxLength={1000}
      />
    </FormDialog>
  );
}
