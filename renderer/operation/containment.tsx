import type { ReactNode } from 'react';
import { containmentOffers, hasCeased } from '../../shared/console/available-actions.ts';
import type { TreeNode } from '../../shared/console/rows.ts';
import { taskConcern } from '../../shared/console/wording-concern.ts';
import { nodeFacts } from '../../shared/console/wording-node.ts';
import { OfferButtons } from '../actions/offer-buttons.tsx';
import { useNow, useSource } from '../store/hooks.ts';
import { Status } from '../ui/status.tsx';
import { Block } from '../ui/text.tsx';

/** On a task that is already under a stop, another stop only sends a cancel request. */
export const RETRY_NAMES = { stop: 'Send cancel' };

/** The three facts about a stopped task, each with what it rests on. */
export function Containment({ node }: { node: TreeNode }): ReactNode {
  const now = useNow();
  const source = useSource(node.sourceId);
  const concern = taskConcern(node);
  const tone = concern === 'exposed' ? 'warn' : concern === 'attested' ? 'attested' : 'quiet';
  return (
    <div className={`callout containment tone-${tone}`}>
      <dl>
        {nodeFacts(node, now).map(({ name, words, evidence }) => (
          <div key={name} className="fact">
            <dt>{name}</dt>
            <dd className="strong">
              <Status words={words} />
            </dd>
            {evidence !== null && (
              <dd className="evidence muted small">
                <Block text={evidence} />
              </dd>
            )}
          </div>
        ))}
      </dl>
      <OfferButtons
        offers={containmentOffers(node, source)}
        names={{ ...RETRY_NAMES, attest: hasCeased(node) ? 'Attest credentials' : 'Attest stopped' }}
        operationId={node.operationId}
        subject={`${node.agent}: ${node.title}`}
      />
    </div>
  );
}
