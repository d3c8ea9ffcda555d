import type { ReactNode } from 'react';
import type { Approval } from '../../shared/console/rows.ts';
import { useSession } from '../store/hooks.ts';
import { useLoaded } from '../ui/loaded.ts';
import { Section } from '../ui/section.tsx';
import { Block } from '../ui/text.tsx';
import { TranscriptView } from '../ui/transcript.tsx';

/** What the task had said and made when it asked. */
export function RequestHistory({ approval: { id, nodeId, copiedAt } }: { approval: Approval }): ReactNode {
  const session = useSession();
  const { value, error, loading } = useLoaded(`${id} ${copiedAt}`, () =>
    session.call('transcript', { nodeId, requestId: id }),
  );
  if (value) return <TranscriptView transcript={value} />;
  return (
    <Section title="Messages and artifacts">
      <Block className="muted" text={loading ? 'Reading…' : (error ?? 'Not on this device.')} />
    </Section>
  );
}
