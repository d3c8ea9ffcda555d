import type { ReactNode } from 'react';
import { nodeOffers } from '../../shared/console/available-actions.ts';
import type { Operation, TreeNode } from '../../shared/console/rows.ts';
import { taskWords } from '../../shared/console/wording-node.ts';
import { LEVEL_MEANINGS } from '../../shared/console/wording.ts';
import { OfferButtons } from '../actions/offer-buttons.tsx';
import { useConsole, useSource, useTree } from '../store/hooks.ts';
import { hrefOf } from '../store/route.ts';
import { lineage } from '../tree/model.ts';
import { rankedEffects } from '../tree/scene.ts';
import { firstLine } from '../ui/clip.ts';
import { CachedTag } from '../ui/freshness.tsx';
import { Pair, Section } from '../ui/section.tsx';
import { Status } from '../ui/status.tsx';
import { Block, Line } from '../ui/text.tsx';
import { Time } from '../ui/time.tsx';
import { Containment } from './containment.tsx';
import { Authority, Budget, Credentials, History, TaskEffects } from './inspector-sections.tsx';

function WaitingRequests({ nodeId }: { nodeId: string }): ReactNode {
  const approvals = useConsole((state) => state.approvals);
  return [...approvals.values()]
    .filter((approval) => approval.nodeId === nodeId && approval.state === 'waiting')
    .map(({ id, question }) => (
      <div key={id} className="callout tone-warn stack">
        <Line text={firstLine(question)} />
        <a className="link" href={hrefOf({ screen: 'approvals', id })}>
          Review this request
        </a>
      </div>
    ));
}

function Holds({ operation, nodeId }: { operation: Operation; nodeId: string }): ReactNode {
  return operation.holds
    .filter((hold) => hold.nodeId === nodeId)
    .map(({ id, by, at, reason }) => (
      <div key={id} className="callout tone-warn">
        <span className="strong toned">
          Held since <Time at={at} />
        </span>
        <Block text={`By ${by}: “${reason}”`} />
      </div>
    ));
}

function Identity({ node }: { node: TreeNode }): ReactNode {
  return (
    <Section title="Task">
      <dl className="stack">
        <Pair name="Level">{node.level}</Pair>
        <Pair name="A2A task">
          <Line className="mono" text={node.taskId ?? 'not bound yet'} />
        </Pair>
        {node.refersTo && (
          <Pair name="Refers to">
            <Line className="mono" text={node.refersTo.join(', ')} />
          </Pair>
        )}
      </dl>
      <p className="muted small">{LEVEL_MEANINGS[node.level]}</p>
    </Section>
  );
}

export function Inspector({ operation, nodeId }: { operation: Operation; nodeId: string }): ReactNode {
  const tree = useTree();
  const task = tree?.tasks.get(nodeId);
  const source = useSource(task?.row.sourceId);
  if (!tree || !task) {
    return (
      <aside className="side-panel muted" aria-label="Inspector">
        {tree?.complete ? 'This task is not in the tree.' : 'Loading…'}
      </aside>
    );
  }
  const node = task.row;
  const parent = task.group?.parent.row;
  // The root's stop and hold are the operation's, in the header.
  const offers = nodeOffers(node, operation, source).filter((offer) => parent || offer.kind === 'quarantine');
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- it scrolls, so the keyboard must reach it
    <aside className="side-panel" aria-label="Inspector" tabIndex={0}>
      <div className="stack inspector-top">
        {' '}
        <div className="row">
          <h2 className="inspector-name grow">
            <Line text={node.agent} />
          </h2>
          <CachedTag sourceId={node.sourceId} />
          <Status words={taskWords(node)} />
        </div>
        <Block className="muted" text={`${node.title} · depth ${lineage(task).length - 1}`} />
        {node.stoppedAt !== undefined && <Containment node={node} />}
        {node.orphan && node.stoppedAt === undefined && (
          <p className="callout tone-warn">Still running, although its parent’s task has ended.</p>
        )}
        <Holds operation={operation} nodeId={nodeId} />
        <WaitingRequests nodeId={nodeId} />
        <OfferButtons
          offers={offers}
          names={{ stop: 'Stop from here', quarantine: 'Quarantine agent' }}
          operationId={operation.id}
          subject={`${node.agent}: ${node.title}`}
        />
      </div>
      {node.statusText && (
        <Section title="The agent says">
          <Block text={node.statusText} />
        </Section>
      )}
      {node.reportedLink !== undefined && (
        <Section title="Reported link, not verified">
          <Block text={node.reportedLink} />
        </Section>
      )}
      <TaskEffects effects={rankedEffects(tree, task)} underStop={node.stoppedAt !== undefined} />
      <Authority node={node} parent={parent} />
      <Credentials node={node} />
      <Budget operation={operation} />
      <History node={node} parent={parent} />
      <Identity node={node} />
    </aside>
  );
}
