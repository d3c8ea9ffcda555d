import type { Command } from 'commander';
import type { Approval, Effect, OutboxRow } from '../../../shared/console/rows.ts';
import * as words from '../../../shared/console/wording.ts';
import { ago, clockTime } from '../../../shared/console/wording-time.ts';
import { factTallies, verdictReasons, verdictWords } from '../../../shared/console/wording-verdict.ts';
import type { Placed, Reader, Status } from '../../console/reader.ts';
import { inTreeOrder } from '../../console/reader.ts';
import { print, remark } from '../output.ts';
import { cachedSubject } from './lookup.ts';
import type { Session } from './session.ts';
import { clip, compact, marked, remarkAge, table } from './text.ts';

const NODES_IN_STATUS = 200;

/** Every reading command says how old its data is, and that a stop is not in force. */
async function readCache<Value>(session: Session, look: (reader: Reader) => Value): Promise<Value> {
  const [value, sources] = await session.read((reader) => [look(reader), reader.sources()] as const);
  remarkAge(sources);
  const unsent = session.reader.outbox.unsent().filter((row) => words.isRestraint(row.kind));
  if (unsent.length > 0) {
    remark(
      `${words.plural(unsent.length, 'stop or hold is', 'stops or holds are')} queued, not in force. See belay outbox.`,
    );
  }
  return value;
}

function describeTree(placed: Placed[], verdicts: Map<string, string>): string[] {
  if (placed.length === 0) return ['No tasks.'];
  const rows = placed.map(({ node, depth }) => [
    `${'  '.repeat(depth)}${node.reportedLink ? '┄ ' : ''}${clip(node.agent, 40)}`,
    [marked(words.TASK_WORDS[node.state]), verdicts.get(node.id) ?? []].flat().join(' · '),
    node.level,
    node.id,
    clip(node.title),
  ]);
  return table(['AGENT', 'STATE', 'LEVEL', 'ID', 'TITLE'], rows);
}

export async function tree(session: Session, command: Command, id?: string): Promise<void> {
  const [placed, operations] = await readCache(
    session,
    (reader) =>
      [
        id ? reader.subtree(cachedSubject(reader, id)) : inTreeOrder(reader.cache.all('nodes')),
        reader.cache.all('operations').map((operation) => reader.outbox.withStops(operation)),
      ] as const,
  );
  const notable = operations.filter(({ verdict }) => verdict !== 'running' && verdict !== 'finished');
  const verdicts = new Map(notable.map((each) => [each.id, words.VERDICT_WORDS[each.verdict].label]));
  print(
    command,
    placed.map(({ node }) => node),
    () => describeTree(placed, verdicts),
  );
}

/** Nothing is clipped here: this is what the person decides on. */
function describeRequest(request: Approval & { unsent?: OutboxRow }): string[] {
  const { proposal, deadline, unsent, willSend = {} } = request;
  const now = Date.now();
  const field = (name: string, value: string | undefined): string[] =>
    value ? [`  ${name.padEnd(10)} ${value}`] : [];
  return [
    `${request.id}  ${request.chain.join(' > ')} (${request.level}), asked ${ago(request.askedAt, now)}`,
    // Each of the agent's lines is marked, so that it cannot pass for one of Belay's.
    ...request.question
      .split(/\r?\n/)
      .flatMap((line, index) => field(index === 0 ? 'Says' : '', `│ ${line}`)),
    ...field('Will run', proposal && `${proposal.action} ${JSON.stringify(proposal.args)}`),
    ...field('Scope', proposal?.scope),
    ...Object.entries(willSend).flatMap(([answer, sent]) =>
      field(`On ${answer}`, `sends ${JSON.stringify(sent)}`),
    ),
    ...field('Deadline', deadline === null ? undefined : clockTime(deadline, now)),
    ...field('Answers', request.answers.join(', ')),
    ...field('Decided', unsent && `${words.ACTION_NAMES[unsent.kind]}: ${words.outboxWords(unsent).label}`),
    '',
  ];
}

export async function approvals(session: Session, command: Command): Promise<void> {
  const waiting = await readCache(session, ({ cache, outbox }) => {
    const unsent = new Map(
      outbox.unsent().map((row) => ['requestId' in row.action && row.action.requestId, row]),
    );
    return cache.open('approvals').map((request) => ({ ...request, unsent: unsent.get(request.id) }));
  });
  waiting.sort((one, other) => one.askedAt - other.askedAt);
  print(command, waiting, () => [
    ...waiting.flatMap(describeRequest),
    `${words.plural(waiting.length, 'request')} waiting.`,
  ]);
}

function describeEffects(effects: Effect[], underStop: (effect: Effect) => boolean): string[] {
  const rows = effects.map((effect) => [
    effect.id,
    marked(words.effectWords(effect, underStop(effect))),
    clip(effect.agent),
    clip(effect.action),
    compact(effect.args),
  ]);
  return rows.length > 0
    ? table(['EFFECT', 'STATE', 'AGENT', 'ACTION', 'ARGUMENTS'], rows)
    : ['No side effects.'];
}

export async function effects(session: Session, command: Command, id?: string): Promise<void> {
  const rows = await readCache(session, (reader) =>
    id ? reader.status(cachedSubject(reader, id)).effects : reader.cache.all('effects'),
  );
  rows.sort((one, other) => one.declaredAt - other.declaredAt);
  const underStop = ({ nodeId }: Effect): boolean =>
    session.reader.cache.row('nodes', nodeId)?.stoppedAt !== undefined;
  print(command, rows, () => describeEffects(rows, underStop));
}

function describeFacts({ nodes }: Status): string[] {
  const isOpen = ({ cessation }: Status['nodes'][number]): number =>
    Number(cessation === 'running' || cessation === 'unconfirmed');
  const shown = nodes.toSorted((one, other) => isOpen(other) - isOpen(one)).slice(0, NODES_IN_STATUS);
  const rows = shown.map((node) => [
    node.id,
    clip(node.agent, 40),
    marked(words.CANCELLATION_WORDS[node.cancellation]),
    marked(words.CREDENTIAL_WORDS[node.credentials]),
    marked(words.CESSATION_WORDS[node.cessation]),
    clip(node.title),
  ]);
  const rest = nodes.length - shown.length;
  const more = rest > 0 ? [`And ${words.formatCount(rest)} more, which --json lists.`] : [];
  return [...table(['TASK', 'AGENT', 'CANCELLATION', 'CREDENTIALS', 'CESSATION', 'TITLE'], rows), ...more];
}

export function describeVerdict(status: Status): string[] {
  return [marked(verdictWords(status)), ...verdictReasons(status).map((reason) => `  ${reason}`)];
}

function describeStatus(status: Status): string[] {
  const { stop, stopped } = status;
  const tallies = factTallies(stopped).map(
    ({ name, parts }) => `${name.padEnd(13)} ${parts.map((part) => part.label).join(', ')}`,
  );
  const stoppedIds = new Set(status.nodes.flatMap((node) => (node.stoppedAt === undefined ? [] : node.id)));
  return [
    `${clip(status.title)} (${clip(status.agent)}, ${status.level})`,
    ...(stop
      ? [`Stopped by ${stop.by} at ${clockTime(stop.at, Date.now())}: ${clip(stop.reason, 200)}`]
      : []),
    '',
    ...describeVerdict(status),
    ...(stopped.nodes > 0 ? ['', ...tallies] : []),
    '',
    ...describeFacts(status),
    '',
    ...describeEffects(status.effects, ({ nodeId }) => stoppedIds.has(nodeId)),
  ];
}

export async function status(session: Session, command: Command, id: string): Promise<void> {
  const found = await readCache(session, (reader) => reader.status(cachedSubject(reader, id)));
  const freshAt = session.reader.cache.status(found.sourceId).freshAt;
  print(command, { ...found, reasons: verdictReasons(found), freshAt }, describeStatus);
}

export function outbox(session: Session, command: Command): void {
  const describe = (row: OutboxRow): string[] => [
    row.id,
    words.ACTION_NAMES[row.kind],
    marked(words.outboxWords(row)),
    ago(row.createdAt, Date.now()),
    [clip(row.subject, 60), row.detail ?? []].flat().join(' · '),
  ];
  print(command, session.reader.outbox.all(), (rows) =>
    rows.length > 0
      ? table(['ID', 'ACTION', 'STATE', 'RECORDED', 'ON'], rows.map(describe))
      : 'The outbox is empty.',
  );
}
