import type { ReactNode } from 'react';
import type { Counts, Operation } from '../../shared/console/rows.ts';
import { factTallies, verdictReasons, verdictWords } from '../../shared/console/wording-verdict.ts';
import type { Phrase } from '../../shared/console/wording.ts';
import { formatCount, plural } from '../../shared/console/wording.ts';
import { Reasons } from '../operations/reasons.tsx';
import { Status } from '../ui/status.tsx';
import { Time } from '../ui/time.tsx';
import { useTimed } from '../ui/timed.ts';
import './incident.css';

interface TalliesProps {
  sourceId: string;
  stopped: Counts;
  /** Missing where nothing can refuse new work. */
  refusedAt: number | undefined;
  partly?: boolean;
  exposureUntil: number | undefined;
}

export function Tallies({
  sourceId,
  stopped,
  refusedAt,
  partly,
  exposureUntil = 0,
}: TalliesProps): ReactNode {
  const tallies = useTimed(sourceId, (now) => factTallies(stopped, exposureUntil - now));
  return (
    <dl className="tallies">
      <div>
        <dt className="muted small">New work</dt>
        {refusedAt === undefined ? (
          <dd className="strong toned tone-warn">Cannot be refused</dd>
        ) : (
          <dd className={`strong toned ${partly ? 'tone-warn' : 'tone-good'}`}>
            {partly ? 'Partly refused' : 'Refused'} since <Time at={refusedAt} />
          </dd>
        )}
        {stopped.refusedAfterStop > 0 && (
          <dd className="muted">{plural(stopped.refusedAfterStop, 'attempt')} refused</dd>
        )}
      </div>
      {tallies.map(({ name, parts }) => (
        <div key={name}>
          <dt className="muted small">{name}</dt>
          {parts.map(({ label, tone }) => (
            <dd key={label} className={tone === 'quiet' ? 'muted' : `strong toned tone-${tone}`}>
              {label}
            </dd>
          ))}
        </div>
      ))}
    </dl>
  );
}

interface BandProps {
  words: Phrase;
  reasons: string[];
  /** Given, the band is one line, since nothing is stopped. */
  warnings?: ReactNode;
  children?: ReactNode;
}

export function Band({ words, reasons, warnings, children }: BandProps): ReactNode {
  return (
    <section className={`verdict-band tone-${words.tone}`} aria-label="Verdict">
      <div className={warnings ? 'verdict brief' : 'verdict'}>
        <h2 aria-live="polite">
          <Status words={words} />
        </h2>
        <p>{reasons.join(' ')}</p>
        {warnings}
      </div>
      {children}
    </section>
  );
}

export function VerdictBand({ operation }: { operation: Operation }): ReactNode {
  const { id, sourceId, level, active, stopped, stop, exposureUntil } = operation;
  const words = verdictWords(operation);
  const reasons = verdictReasons(operation);
  if (stopped.nodes === 0) {
    const open = active.unsettled === 0 ? 'all ended' : `${formatCount(active.unsettled)} unfinished`;
    const said = reasons.length > 0 ? reasons : [`${plural(active.nodes, 'task')}, ${open}.`];
    return <Band words={words} reasons={said} warnings={<Reasons operation={operation} />} />;
  }
  return (
    <Band words={words} reasons={reasons}>
      <Tallies
        sourceId={sourceId}
        stopped={stopped}
        refusedAt={level === 'observed' ? undefined : stop?.at}
        partly={stop?.nodeId !== id}
        exposureUntil={exposureUntil}
      />
    </Band>
  );
}
