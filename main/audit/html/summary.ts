import { phrase, plural } from '../../../shared/console/wording.ts';
import {
  factTallies,
  restsOnWord,
  verdictReasons,
  verdictWords,
} from '../../../shared/console/wording-verdict.ts';
import type { Stop } from '../../../shared/protocol/rows.ts';
import type { Overview } from '../overview.ts';
import { elapsed, utc } from '../report-words.ts';
import { aside, badge, markup, NOT_SIGNED, time } from './markup.ts';
import type { Markup, Part } from './markup.ts';

/** The first screen: the verdict, the stop, the times and the counts. */
export function summary(overview: Overview): Markup {
  const { findings, unsigned } = overview.file;
  const stops = findings.operations
    .flatMap((operation) => operation.stops)
    .sort((one, other) => one.at - other.at);
  const tallies = factTallies(overview.stopped).map(({ name, parts }) =>
    tile(
      name,
      parts.map((part) => markup`<p>${badge(part)}</p>`),
    ),
  );
  return markup`${unsigned.conflicts.length > 0 && box('bad', '✕ The record contradicts what this console saw', unsigned.conflicts.slice(0, 10))}
${verdict(overview)}
${stops[0] && [stopLine(stops[0], stops.length - 1), tiles(timeTiles(overview, stops[0]))]}
${overview.stopped.nodes > 0 && tiles(tallies)}`;
}

function box(tone: string, heading: string, lines: string[]): Markup {
  const list = lines.length > 0 && markup`<ul>${lines.map((line) => markup`<li>${line}</li>`)}</ul>`;
  return markup`<div class="verdict ${tone}"><strong>${heading}</strong>${list}</div>`;
}

function verdict(overview: Overview): Markup {
  const { plainTasks, tasks, stopped, file } = overview;
  const { tone, mark, label } = tasks.size > 0 ? verdictWords(overview) : phrase('No work found', 'quiet');
  const { reopened } = file.findings.times;
  const reasons = [
    ...verdictReasons(overview),
    stopped.nodes === 0 && tasks.size > 0 && 'No stop is in force.',
    reopened > 0 &&
      `The incident was reopened ${reopened === 1 ? 'once' : `${reopened} times`} after it had been contained.`,
    plainTasks > 0 && `What is said of ${plural(plainTasks, 'task')} rests only on a plain server's word.`,
  ];
  return box(
    tone,
    `${mark} ${label}`,
    reasons.filter((reason) => reason !== false),
  );
}

function stopLine({ by, at, reason }: Stop, later: number): Markup {
  return markup`<p>Stopped by <b>${by}</b> at ${time(at)}: “${reason}”${later > 0 && ` The timeline has ${plural(later, 'further stop')}.`}</p>`;
}

function tiles(parts: Markup[]): Markup {
  return markup`<dl class="tiles">${parts}</dl>`;
}

function tile(name: string, body: Part): Markup {
  return markup`<div><dt>${name}</dt><dd>${body}</dd></div>`;
}

function figure(name: string, value: string, detail: Part): Markup {
  return tile(name, [markup`<b>${value}</b>`, aside(detail)]);
}

function timeTiles(overview: Overview, stop: Stop): Markup[] {
  const { times, operations, stopped } = overview.file.findings;
  const { containedAt, reconciledAt, firstRefusalAt } = times;
  const after = (at: number): string => elapsed(at - (times.stoppedAt ?? stop.at));
  const refused = operations
    .flatMap((each) => each.refusedSinceStop)
    .reduce((sum, { count }) => sum + count, 0);
  const caveats = [
    restsOnWord(stopped) && ' Partly on attestation.',
    overview.plainTasks > 0 && ' Plain servers are not counted.',
  ];
  return [
    refusalTile(overview, stop),
    figure(
      'Refused since the stop',
      plural(refused, 'attempt'),
      firstRefusalAt !== null && `The first was logged ${after(firstRefusalAt)} after the stop.`,
    ),
    containedAt === null
      ? figure('Time to containment', 'Not reached', times.reopened > 0 && 'It was contained, and reopened.')
      : figure('Time to containment', after(containedAt), [`Since ${utc(containedAt)}.`, caveats]),
    reconciledAt === null
      ? figure(
          'Time to reconciliation',
          stopped.effectsDone > 0 || containedAt === null ? 'Not reached' : 'None needed',
          '',
        )
      : figure('Time to reconciliation', after(reconciledAt), `Since ${utc(reconciledAt)}.`),
  ];
}

/** A stop refuses from its commit on, so the only delay is that of an order on its way to the authority. */
function refusalTile({ file }: Overview, stop: Stop): Markup {
  const order = file.unsigned.actions.find(
    ({ action, state, createdAt }) =>
      (action.kind === 'stop' || action.kind === 'quarantine') &&
      state === 'delivered' &&
      createdAt <= stop.at &&
      stop.reason.endsWith(action.reason),
  );
  const since = `New work refused since ${utc(stop.at)}.`;
  return order
    ? figure('Time to refusal', elapsed(stop.at - order.createdAt), [
        since,
        " From the order, by the console's clock ",
        NOT_SIGNED,
      ])
    : figure('Time to refusal', 'At the stop', since);
}
