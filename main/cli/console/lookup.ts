import type { Approval, Source } from '../../../shared/console/rows.ts';
import type { Reader, Subject } from '../../console/reader.ts';
import type { Session } from './session.ts';

const CHOICES_SHOWN = 5;

/** The one match, or nothing. Several are an error, since acting on the wrong one cannot be undone. */
export function single<Row extends { id: string }>(
  matches: Row[],
  id: string,
  things: string,
): Row | undefined {
  if (matches.length <= 1) return matches[0];
  const choices = matches.slice(0, CHOICES_SHOWN).map((match) => match.id);
  throw new Error(`${id} matches ${matches.length} ${things}. Name one by its own id: ${choices.join(', ')}`);
}

export function subjectIn(reader: Reader, id: string): Subject | undefined {
  return single(reader.subjects(id), id, 'tasks');
}

export function orMissing<Row>(row: Row | undefined, what: string, listedBy: string): Row {
  if (row === undefined) throw new Error(`No ${what} is in the cache. Run belay sync, then ${listedBy}.`);
  return row;
}

export function cachedSubject(reader: Reader, id: string): Subject {
  return orMissing(subjectIn(reader, id), `operation or task ${id}`, 'belay tree');
}

export async function findSubject(session: Session, id: string): Promise<Subject> {
  return (await session.find((reader) => subjectIn(reader, id))) ?? cachedSubject(session.reader, id);
}

/** The waiting request, else the latest, whose fate the outbox row will then explain. */
function requestIn(reader: Reader, id: string): Approval | undefined {
  const matches = reader.cache.approvalsNaming(id).sort((one, other) => other.askedAt - one.askedAt);
  const waiting = matches.filter((match) => match.state === 'waiting');
  return single(waiting, id, 'waiting requests') ?? matches[0];
}

export async function findRequest(session: Session, id: string): Promise<Approval> {
  const cached = await session.read((reader) => requestIn(reader, id));
  const request = cached ?? (await session.find((reader) => requestIn(reader, id)));
  // A task's id names whatever it asks now, and nobody has seen a question that has only just been fetched.
  if (request && !cached && request.id !== id && request.effectId !== id) {
    throw new Error(
      `The question of ${id} has only just arrived. Read it with belay approvals, then answer.`,
    );
  }
  return orMissing(request, `request ${id}`, 'belay approvals');
}

export function sourceNamed(reader: Reader, name: string): Pick<Source, 'id' | 'name'> {
  const sources = reader.settings.sources();
  const loosely = (text: string): string => text.toLowerCase().replace(/\/$/, '');
  const exact = sources.filter((source) => source.id === name || source.name === name);
  const loose = sources.filter((source) => [source.name, source.url].map(loosely).includes(loosely(name)));
  const source = single(exact.length > 0 ? exact : loose, name, 'sources');
  if (!source) throw new Error(`There is no source ${name}. See belay sources list.`);
  return source;
}
