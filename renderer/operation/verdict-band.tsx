import type { ReactNode } from 'react';
import type { Operation } from '../../shared/console/rows.ts';
import { operationWarnings } from '../../shared/console/wording-concern.ts';
import { clockTime } from '../../shared/console/wording-time.ts';
import { factTallies, verdictReasons, verdictWords } from '../../shared/console/wording-verdict.ts';
import type { Phrase } from '../../shared/console/wording.ts';
import { formatCount, phrase, plural } from '../../shared/console/wording.ts';
import { useNow } from '../store/hooks.ts';
import { Status } from '../ui/status.tsx';

function newWork({ stop, level }: Operation, now: number): Phrase {
  if (!stop) return phrase('Not refused', 'warn');
  return level === 'observed'
    ? phrase('Cannot be refused', 'warn')
    : phrase(`Refused since ${clockTime(stop.at, now)}`, 'good');
}

function Tallies({ operation }: { operation: Operation }): ReactNode {
  const refused = operation.stopped.refusedAfterStop;
  const attempts = refused > 0 ? [phrase(plural(refused, 'attempt'), 'quiet')] : [];
  const tallies = [
    { name: 'New work', parts: [newWork(operation, useNow()), ...attempts] },
    ...factTallies(operation.stopped),
  ];
  return (
    <dl className="tallies">
      {tallies.map(({ name, parts }) => (
        <div key={name}>
          <dt className="muted small">{name}</dt>
          {parts.map(({ label, tone }) => (
            <dd key={label} className={`strong toned tone-${tone}`}>
              {label}
            </dd>
          ))}
        </div>
      ))}
    </dl>
  );
}

export function VerdictBand({ operation }: { operation: Operation }): ReactNode {
  const words = verdictWords(operation);
  const { active, stopped } = operation;
  const reasons = verdictReasons(operation);
  const progress = `${plural(active.nodes, 'task')}, ${active.unsettled === 0 ? 'all ended' : `${formatCount(active.unsettled)} unfinished`}.`;
  return (
    <section className={`verdict-band tone-${words.tone}`} aria-label="Verdict">
      <div className={stopped.nodes > 0 ? 'verdict' : 'verdict brief'}>
        <h2 aria-live="polite">
          <Status words={words} />
        </h2>
        <p>{reasons.length > 0 ? reasons.join(' ') : progress}</p>
        {stopped.nodes === 0 &&
          operationWarnings(operation, active.effectsAwaiting).map((each) => (
            <Status key={each.label} words={each} />
          ))}
      </div>
      {stopped.nodes > 0 && <Tallies operation={operation} />}
    </section>
  );
}
