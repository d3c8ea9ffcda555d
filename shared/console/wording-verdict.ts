import { unconfirmedNodes } from '../record/verdict.ts';
import type { Counts, Operation } from './rows.ts';
import type { Phrase } from './wording.ts';
import { formatCount, phrase, plural, VERDICT_WORDS } from './wording.ts';

/** A sentence about `count` things, or nothing when there are none. */
function about(count: number, one: string, many: string): string[] {
  return count > 0 ? [`${plural(count, one, many)}.`] : [];
}

/** What still keeps stopped work from being contained. Empty once it is. */
export function exposureReasons(stopped: Counts): string[] {
  return [
    about(
      unconfirmedNodes(stopped),
      'task is unconfirmed and may still be running',
      'tasks are unconfirmed and may still be running',
    ),
    about(stopped.credentialsLive, 'credential is still usable', 'credentials are still usable'),
    about(
      stopped.credentialsExpiring,
      'credential is usable until it expires',
      'credentials are usable until they expire',
    ),
    about(
      stopped.credentialsUnmanaged,
      'credential cannot be revoked from here',
      'credentials cannot be revoked from here',
    ),
    about(stopped.effectsStarted, 'side effect is in flight', 'side effects are in flight'),
    about(stopped.effectsUnknown, 'side effect has an unknown outcome', 'side effects have unknown outcomes'),
  ].flat();
}

export function effectsToReconcile(stopped: Counts): number {
  return stopped.effectsDone - stopped.effectsReconciled;
}

function containedReasons(stopped: Counts): string[] {
  const ended =
    stopped.attested === 0
      ? ['Every task is confirmed stopped.']
      : about(
          stopped.attested,
          "task is stopped only on a person's word",
          "tasks are stopped only on a person's word",
        );
  const open = about(
    effectsToReconcile(stopped),
    'side effect already happened: accept or compensate it',
    'side effects already happened: accept or compensate them',
  );
  return [...ended, ...open];
}

/** Containment that rests on someone's word does not get the look of evidence. */
export function verdictWords({ verdict, stopped }: Pick<Operation, 'verdict' | 'stopped'>): Phrase {
  const words = VERDICT_WORDS[verdict];
  return words.tone === 'good' && stopped.attested > 0 ? phrase(words.label, 'attested') : words;
}

/** Why the verdict is what it is, as whole sentences, the most pressing first. */
export function verdictReasons({ verdict, stopped }: Pick<Operation, 'verdict' | 'stopped'>): string[] {
  if (verdict === 'stop-queued')
    return ['The stop is saved on this device only. The work may be carrying on.'];
  if (verdict === 'stopping') return exposureReasons(stopped);
  if (verdict === 'contained') return containedReasons(stopped);
  if (verdict === 'reconciled') {
    return [...containedReasons(stopped), 'Every side effect that happened is accepted or compensated.'];
  }
  const held = verdict === 'held' ? ['New work is paused until the hold is released.'] : [];
  if (stopped.nodes === 0) return held;
  return [...held, 'Only part of this operation is stopped.', ...exposureReasons(stopped)];
}

function part(count: number, label: string, tone: Phrase['tone']): Phrase[] {
  return count > 0 ? [phrase(`${formatCount(count)} ${label}`, tone)] : [];
}

function orNone(parts: Phrase[][], none: string): Phrase[] {
  const all = parts.flat();
  return all.length > 0 ? all : [phrase(none, 'quiet')];
}

function cancellationTally(stopped: Counts): Phrase[] {
  const open = stopped.cancelRequested + stopped.cancelUnreachable;
  const asked = open + stopped.cancelAcknowledged + stopped.cancelRefused;
  if (asked === 0) return [phrase('None requested', 'quiet')];
  const label = `${formatCount(stopped.cancelAcknowledged)} of ${formatCount(asked)} acknowledged`;
  return [
    phrase(label, stopped.cancelAcknowledged === asked ? 'good' : 'warn'),
    ...part(stopped.cancelRefused, 'refused', 'bad'),
  ];
}

/** The facts after a stop, each counted apart. */
export function factTallies(stopped: Counts): { name: string; parts: Phrase[] }[] {
  const confirmed = `${formatCount(stopped.confirmed)} of ${formatCount(stopped.nodes)} confirmed`;
  const confirmedTone = unconfirmedNodes(stopped) > 0 ? 'warn' : stopped.attested > 0 ? 'quiet' : 'good';
  const credentials = [
    part(stopped.credentialsLive + stopped.credentialsExpiring, 'still usable', 'warn'),
    part(stopped.credentialsUnmanaged, 'not managed here', 'warn'),
    // The count includes credentials that were only attested.
    part(stopped.credentialsClosed, 'closed', stopped.attested > 0 ? 'quiet' : 'good'),
  ];
  const effects = [
    part(stopped.effectsPrevented, 'prevented', 'good'),
    part(stopped.effectsStarted, 'in flight', 'warn'),
    part(stopped.effectsUnknown, 'unknown', 'warn'),
    part(effectsToReconcile(stopped), 'to reconcile', 'bad'),
    part(stopped.effectsReconciled, 'reconciled', 'quiet'),
    part(stopped.effectsFailed, 'failed', 'quiet'),
  ];
  return [
    { name: 'Cancellation', parts: cancellationTally(stopped) },
    { name: 'Credentials', parts: orNone(credentials, 'None known') },
    {
      name: 'Cessation',
      parts: [phrase(confirmed, confirmedTone), ...part(stopped.attested, 'attested', 'attested')],
    },
    { name: 'Side effects', parts: orNone(effects, 'None known') },
  ];
}
