import type { ReactNode } from 'react';
import type { Agent, Exposure } from '../../shared/console/rows.ts';
import { verdictWords } from '../../shared/console/wording-verdict.ts';
import type { Phrase } from '../../shared/console/wording.ts';
import { phrase, plural } from '../../shared/console/wording.ts';
import { ExportButton } from '../audit/export-report.tsx';
import { useConsole } from '../store/hooks.ts';
import { hrefOf } from '../store/route.ts';
import { CachedTag } from '../ui/freshness.tsx';
import { Status } from '../ui/status.tsx';
import { Line } from '../ui/text.tsx';
import { useExposure } from './agent-exposure.ts';
import { quarantineRoute } from './quarantine-state.ts';
import './incident.css';

export function exposureWords(exposure: Exposure | undefined): Phrase {
  if (!exposure) return phrase('Verdict not known', 'warn');
  return exposure.verdict === 'finished' ? phrase('Nothing to stop', 'quiet') : verdictWords(exposure);
}

function Quarantine({ agent }: { agent: Agent }): ReactNode {
  const { value } = useExposure(agent);
  return (
    <li>
      <a className="row" href={hrefOf(quarantineRoute(agent.sourceId, agent.name))}>
        <span className="tag">Quarantine</span>
        <Line className="strong" text={agent.name} />
        <Line className="muted grow" text={agent.quarantine?.reason ?? ''} />
        {value && <span className="muted fixed">{plural(value.operations.length, 'operation')}</span>}
        <CachedTag sourceId={agent.sourceId} />
        <span className="fixed">
          <Status words={exposureWords(value)} />
        </span>
      </a>
    </li>
  );
}

export function Quarantines(): ReactNode {
  const agents = [...useConsole((state) => state.agents).values()].filter(({ quarantine }) => quarantine);
  return (
    agents.length > 0 && (
      <ul className="quarantines" aria-label="Quarantines">
        {agents.map((agent) => (
          <Quarantine key={agent.id} agent={agent} />
        ))}
      </ul>
    )
  );
}

/** For an agent's panel. */
export function AgentIncident({ agent: { sourceId, name, quarantine } }: { agent: Agent }): ReactNode {
  return (
    <div className="row wrap">
      {quarantine && (
        <a className="button compact" href={hrefOf(quarantineRoute(sourceId, name))}>
          Show its verdict
        </a>
      )}
      <ExportButton
        compact
        sourceId={sourceId}
        name={name}
        subject={{ sourceId, agent: name, since: quarantine?.since ?? 0 }}
      />
    </div>
  );
}
