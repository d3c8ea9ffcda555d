import type { ReactNode } from 'react';
import { useMemo, useState } from 'react';
import type { TreeNode } from '../../shared/console/rows.ts';
import { stopPreview } from '../../shared/console/wording-stop.ts';
import { formatCount, plural } from '../../shared/console/wording.ts';
import { useConsole, useSession, useSource } from '../store/hooks.ts';
import type { Prompt } from '../store/session.ts';
import { Button } from '../ui/button.tsx';
import { Field, FormDialog } from '../ui/dialog.tsx';
import { Section } from '../ui/section.tsx';
import { Status } from '../ui/status.tsx';
import { Inline, Line } from '../ui/text.tsx';
import { OfflineNote } from './offline-note.tsx';
import { reachOf } from './stop-reach.ts';
import './actions.css';

const REVIEW_PAGE = 50;

interface ReviewProps {
  observed: TreeNode[];
  reviewed: ReadonlySet<string>;
  onChange: (reviewed: ReadonlySet<string>) => void;
}

/** Nothing is ticked for the person: a reported link is an agent's word, and authorises nothing. */
function Review({ observed, reviewed, onChange }: ReviewProps): ReactNode {
  const [length, setLength] = useState(REVIEW_PAGE);
  const listed = observed.slice(0, length);
  return (
    <Section
      title={`Reported descendants: ${formatCount(reviewed.size)} of ${formatCount(observed.length)} chosen to cancel too`}
    >
      <ul className="card review-list">
        {listed.map((node) => (
          <li key={node.id}>
            <label className="choice">
              <input
                type="checkbox"
                checked={reviewed.has(node.id)}
                onChange={(event) =>
                  onChange(
                    new Set(
                      event.target.checked
                        ? [...reviewed, node.id]
                        : [...reviewed].filter((id) => id !== node.id),
                    ),
                  )
                }
              />
              <span className="grow">
                <Line text={`${node.agent}: ${node.title}`} />
                <Line className="muted small" text={node.reportedLink ?? ''} />
              </span>
            </label>
          </li>
        ))}
      </ul>
      <div className="row">
        <Button compact onPress={() => onChange(new Set(listed.map((node) => node.id)))}>
          Choose all listed
        </Button>
        {observed.length > length && (
          <Button compact onPress={() => setLength(length + REVIEW_PAGE)}>
            List more
          </Button>
        )}
      </div>
    </Section>
  );
}

export function StopDialog({ prompt, nodeId }: { prompt: Prompt; nodeId: string }): ReactNode {
  const session = useSession();
  const [ids] = useState(() => ({ stop: crypto.randomUUID(), hold: crypto.randomUUID() }));
  const [reviewed, setReviewed] = useState<ReadonlySet<string>>(new Set());
  const operation = useConsole((state) => state.operations.get(prompt.operationId));
  const tree = useConsole((state) => state.tree);
  const loaded = useConsole((state) => state.tree?.complete === true);
  // Counted when the dialog opens and when the tree has loaded. It holds still while the person reads, and
  // a large, busy tree cannot slow their typing.
  const [summary] = useState(operation);
  const { counts, observed, proxied } = useMemo(
    () => reachOf(nodeId, summary, loaded ? tree : null),
    [nodeId, summary, tree, loaded],
  );
  const node = tree?.tasks.get(nodeId)?.row;
  const source = useSource(node?.sourceId ?? operation?.sourceId);
  const level = node?.level ?? operation?.level ?? 'guarded';
  const { reaches, cannot } = stopPreview(counts, level, proxied);
  const canHold = source?.can.includes('hold') && !operation?.holds.some((hold) => hold.nodeId === nodeId);

  return (
    <FormDialog
      title={
        <>
          Stop “<Inline text={prompt.subject} />”
        </>
      }
      confirm={
        level === 'observed' ? `Ask to cancel ${plural(reviewed.size + 1, 'task')}` : 'Stop permanently'
      }
      look="halt"
      alternative={canHold ? 'Hold instead' : undefined}
      submit={(field, hold) =>
        hold
          ? session.act(ids.hold, { kind: 'hold', nodeId, reason: field('reason') })
          : session.act(ids.stop, { kind: 'stop', nodeId, reason: field('reason'), reviewed: [...reviewed] })
      }
      onClose={() => session.setPrompt(null)}
    >
      <div className="stop-preview">
        {Object.entries({ 'What it does': reaches, 'What it cannot do': cannot }).map(([title, lines]) => (
          <div key={title} className="card">
            <Section title={title}>
              <ul className="stack">
                {lines.map((words) => (
                  <li key={words.label}>
                    <Status words={words} />
                  </li>
                ))}
              </ul>
            </Section>
          </div>
        ))}
      </div>
      {observed.length > 0 && <Review observed={observed} reviewed={reviewed} onChange={setReviewed} />}
      {!loaded && level === 'observed' && (
        <p className="muted">Looking for reported descendants. You need not wait.</p>
      )}
      <Field label="Reason, for the record" name="reason" required maxLength={4000} />
      <p className="muted">
        A stop cannot be undone.{canHold && ' A hold only pauses new work, and you can release it.'}
      </p>
      <OfflineNote sourceId={source?.id}>
        The stop is saved on this device and goes first on reconnecting. Until then it is not in force.
      </OfflineNote>
    </FormDialog>
  );
}
