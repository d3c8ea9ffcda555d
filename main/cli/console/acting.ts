import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline/promises';
import type { Command } from 'commander';
import type { ActionInput } from '../../../shared/console/actions.ts';
import type { DecisionKind } from '../../../shared/console/available-actions.ts';
import type { Hold, OutboxRow } from '../../../shared/console/rows.ts';
import * as words from '../../../shared/console/wording.ts';
import { stopPreview } from '../../../shared/console/wording-stop.ts';
import type { Reader, Subject } from '../../console/reader.ts';
import { print, remark } from '../output.ts';
import { findRequest, findSubject, orMissing, single, sourceNamed, subjectIn } from './lookup.ts';
import { describeVerdict } from './reading.ts';
import type { Session } from './session.ts';
import { clip, marked } from './text.ts';

const EXIT_NOT_IN_FORCE = 3;

export interface Reasoned {
  reason: string;
  yes?: boolean;
}

function exitCodeOf(row: OutboxRow): number {
  if (row.state === 'delivered') return 0;
  if (words.isRestraint(row.kind) && (words.isUnsent(row) || row.state === 'uncertain'))
    return EXIT_NOT_IN_FORCE;
  return words.isUnsent(row) ? 0 : 1;
}

function describeRow(row: OutboxRow): string[] {
  const state = words.outboxWords(row);
  const notes = [row.detail, state.next].flatMap((note) => (note ? `  ${note}` : []));
  return [`${marked(state)}. ${words.ACTION_NAMES[row.kind]}: ${clip(row.subject, 200)}`, ...notes];
}

/** Writes an action to the outbox, tries to send it, and prints what became of it. */
async function act(session: Session, command: Command, action: ActionInput): Promise<OutboxRow> {
  const id = randomUUID();
  await session.call('act', { id, action });
  await session.call('send', { id }).catch((error: Error) => remark(error.message));
  const rows = session.reader.outbox.group(id);
  const row = session.reader.outbox.known(id);
  print(command, row, () => rows.flatMap(describeRow));
  process.exitCode = Math.max(...rows.map(exitCodeOf));
  return row;
}

/** Whether a person has agreed. With nobody to ask, the answer is `undefined`. */
async function confirm(
  preview: string[],
  question: string,
  yes: boolean | undefined,
): Promise<true | undefined> {
  if (yes) return true;
  if (!process.stdin.isTTY) return undefined;
  for (const line of preview) remark(line);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).finally(() => terminal.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error('Nothing was recorded or sent.');
  return true;
}

export async function decide(
  session: Session,
  command: Command,
  kind: DecisionKind,
  id: string,
  text = '',
): Promise<void> {
  const request = await findRequest(session, id);
  await act(session, command, { kind, requestId: request.id, digest: request.digest, text });
}

/** What a stop will reach, and the reported descendants that the preview names. */
function previewStop(reader: Reader, subject: Subject): { lines: string[]; reported: string[] } {
  const operation = subject.id === subject.operationId && reader.cache.row('operations', subject.id);
  // The summary is enough for a governed operation, however large its tree.
  const { active, nodes } =
    operation && subject.level !== 'observed' ? { ...operation, nodes: [] } : reader.status(subject);
  const reported = nodes.filter((node) => node.level === 'observed' && node.id !== subject.id);
  const proxied = nodes.filter((node) => node.level === 'proxied').length;
  const { reaches, cannot } = stopPreview(active, subject.level, proxied);
  const lines = [
    `Stop ${clip(subject.title)} (${clip(subject.agent)}). A stop is permanent.`,
    ...reaches.map((phrase) => `  ${marked(phrase)}`),
    ...reported.map(
      (node) => `  Also cancels ${clip(node.agent)}: ${clip(node.title)} (${node.reportedLink ?? ''})`,
    ),
    'It cannot:',
    ...cannot.map((phrase) => `  ${marked(phrase)}`),
  ];
  return { lines, reported: reported.map((node) => node.id) };
}

export async function stop(
  session: Session,
  command: Command,
  id: string,
  { reason, yes }: Reasoned,
): Promise<void> {
  const subject = await findSubject(session, id);
  const { lines, reported } = await session.read((reader) => previewStop(reader, subject));
  const reviewed = (await confirm(lines, 'Stop it?', yes)) ? reported : [];
  const row = await act(session, command, { kind: 'stop', nodeId: subject.id, reason, reviewed });
  if (reviewed.length < reported.length) {
    remark(
      `${words.plural(reported.length, 'reported descendant')} not reviewed, so not cancelled. Add --yes to include them.`,
    );
  }
  if (row.state !== 'delivered' || command.optsWithGlobals<{ json?: boolean }>().json) return;
  const status = await session.read((reader) => reader.status(subject));
  print(command, status, () => [...describeVerdict(status), `Follow it with: belay status ${subject.id}`]);
}

export async function hold(
  session: Session,
  command: Command,
  id: string,
  { reason }: Reasoned,
): Promise<void> {
  await act(session, command, { kind: 'hold', nodeId: (await findSubject(session, id)).id, reason });
}

function holdIn(reader: Reader, id: string): Hold | undefined {
  const nodeId = subjectIn(reader, id)?.id;
  const holds = reader.cache.all('operations').flatMap((operation) => operation.holds);
  return single(
    holds.filter((each) => each.id === id || each.nodeId === nodeId),
    id,
    'holds',
  );
}

export async function release(
  session: Session,
  command: Command,
  id: string,
  { reason }: Reasoned,
): Promise<void> {
  const found = await session.find((reader) => holdIn(reader, id));
  if (!found)
    throw new Error(`There is no hold on ${id}. A hold is released on the task that it was put on.`);
  await act(session, command, { kind: 'release', nodeId: found.nodeId, holdId: found.id, reason });
}

export async function attest(
  session: Session,
  command: Command,
  id: string,
  options: Reasoned & { credentials?: boolean },
): Promise<void> {
  const nodeId = (await findSubject(session, id)).id;
  await act(session, command, {
    kind: 'attest',
    nodeId,
    reason: options.reason,
    credentials: options.credentials,
  });
}

export async function quarantine(
  session: Session,
  command: Command,
  agent: string,
  options: Reasoned & { source?: string; since?: number },
): Promise<void> {
  const source = await session.read((reader) => {
    if (options.source) return sourceNamed(reader, options.source);
    const [only, ...others] = reader.sources().filter((each) => each.can.includes('quarantine'));
    if (only && others.length === 0) return only;
    throw new Error(
      only
        ? 'Name the authority with --source.'
        : 'No source takes a quarantine from you. It needs a commander’s token for an authority.',
    );
  });
  const preview = `This disables the key of ${agent} at ${source.name}, and stops everything that it holds.`;
  await confirm([preview], 'Quarantine it?', options.yes);
  await act(session, command, {
    kind: 'quarantine',
    sourceId: source.id,
    agent,
    reason: options.reason,
    since: options.since,
  });
}

type EffectAction =
  | { kind: 'block' | 'accept' | 'compensate' }
  | { kind: 'resolve'; outcome: 'done' | 'failed' };

export async function onEffect(
  session: Session,
  command: Command,
  id: string,
  action: EffectAction,
  { reason }: Reasoned,
): Promise<void> {
  const effect = await session.find(({ cache }) => cache.row('effects', id));
  await act(session, command, {
    ...action,
    effectId: orMissing(effect, `side effect ${id}`, 'belay effects').id,
    reason,
  });
}

export async function start(session: Session, command: Command, source: string, text: string): Promise<void> {
  await act(session, command, { kind: 'start', sourceId: sourceNamed(session.reader, source).id, text });
}

export async function withdraw(session: Session, command: Command, id: string): Promise<void> {
  print(command, await session.call('withdraw', { id }), describeRow);
}
