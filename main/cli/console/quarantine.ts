import { withReported } from '../../../shared/console/agent-verdict.ts';
import { ask } from '../../../shared/console/caller.ts';
import type { Exposure, Source } from '../../../shared/console/rows.ts';
import { plural, VERDICT_WORDS } from '../../../shared/console/wording.ts';
import { stopPreview } from '../../../shared/console/wording-stop.ts';
import { clockTime } from '../../../shared/console/wording-time.ts';
import { verdictReasons } from '../../../shared/console/wording-verdict.ts';
import { messageOf } from '../../console/errors.ts';
import { atMost } from '../../console/waiting.ts';
import { remark } from '../output.ts';
import type { Moment } from '../times.ts';
import { authorityFor } from './lookup.ts';
import { act, confirm } from './sending.ts';
import type { Session } from './session.ts';
import { remarkAsked } from './showing.ts';
import { describeTallies, describeVerdict } from './status.ts';
import type { Reasoned } from './stopping.ts';
import { describePreview } from './stopping.ts';
import { clip, marked, paragraphs, table } from './text.ts';

/** A quarantine does not wait long for its own preview. */
const PREVIEW_WAIT_MS = 3000;

interface Target {
  agent: string;
  source: Source;
  since: number | undefined;
}

async function targetOf(session: Session, agent: string): Promise<Target> {
  const options = session.command.opts<{ since?: Moment; source?: string }>();
  const source = await session.read((reader) => authorityFor(reader, options.source, agent));
  const now = Date.now() + source.clockOffset;
  const since = options.since?.(now);
  if (since !== undefined && since > now)
    throw new Error(`${clockTime(since, now)} is still to come. Give --since a time in the past.`);
  return { agent, source, since };
}

async function readExposure(session: Session, { agent, source, since }: Target): Promise<Exposure> {
  const governed = await ask(session.call, source.id, 'exposure', { id: agent, body: { since } });
  return session.read(({ cache }) => withReported(governed, (id) => cache.row('operations', id)));
}

function describeOperations({ operations }: Exposure): string[] {
  const rows = operations.map(({ id, verdict, title }) => [id, marked(VERDICT_WORDS[verdict]), clip(title)]);
  return rows.length > 0 ? table(['OPERATION', 'ITS PART', 'TITLE'], rows) : [];
}

function describeExposure(found: Exposure): string[] {
  const heading = `${found.agent}, across ${plural(found.operations.length, 'operation')}`;
  return paragraphs([heading, ...describeVerdict(found)], describeTallies(found), describeOperations(found));
}

function describeQuarantine({ agent, source, since }: Target, found: Exposure | undefined): string[] {
  const from = since === undefined ? 'now' : clockTime(since, Date.now());
  return paragraphs(
    [
      `Quarantine ${agent} at ${source.name}: its key is disabled, and from ${from} its reports confirm nothing.`,
      ...(found
        ? describePreview(stopPreview(found.active, 'guarded', 0))
        : ['The authority has not said what it holds. All of it is stopped once the quarantine arrives.']),
    ],
    found ? describeOperations(found) : [],
  );
}

async function previewInTime(session: Session, target: Target): Promise<string[]> {
  let found: Exposure | undefined;
  const reading = readExposure(session, target).then(
    (reply) => (found = reply),
    (error) => remark(messageOf(error)),
  );
  await atMost(PREVIEW_WAIT_MS, reading);
  return describeQuarantine(target, found);
}

export async function quarantine(session: Session, agent: string): Promise<void> {
  const { reason, preview } = session.command.opts<Reasoned>();
  const target = await targetOf(session, agent);
  const { source, since } = target;
  if (preview) {
    const found = await readExposure(session, target);
    remarkAsked(source);
    return session.print(found, () => describeQuarantine(target, found));
  }
  await confirm(session, () => previewInTime(session, target), 'Quarantine it?');
  const [row] = await act(session, [{ kind: 'quarantine', sourceId: source.id, agent, reason, since }]);
  if (row?.state !== 'delivered' || session.json) return;
  // The quarantine is in force, whether or not its verdict can be read now.
  await readExposure(session, target).then(
    (found) => session.print(found, describeExposure),
    (error) => remark(messageOf(error)),
  );
  remark(`Follow it with: belay exposure ${agent}`);
}

export async function exposure(session: Session, agent: string): Promise<void> {
  const target = await targetOf(session, agent);
  const found = await readExposure(session, target);
  remarkAsked(target.source);
  session.print({ ...found, reasons: verdictReasons(found) }, describeExposure);
}
