import { readFile } from 'node:fs/promises';
import type { Command } from 'commander';
import type { NewSource } from '../../../shared/console/contract.ts';
import type { Json, Source } from '../../../shared/console/rows.ts';
import * as words from '../../../shared/console/wording.ts';
import { dataAge } from '../../../shared/console/wording-time.ts';
import { messageOf } from '../../console/errors.ts';
import { print, remark } from '../output.ts';
import { sourceNamed } from './lookup.ts';
import type { Session } from './session.ts';
import { clip, marked, table } from './text.ts';

export interface AddOptions {
  name?: string;
  tokenEnv?: string;
  settings?: string;
  secretEnv?: string[];
}

function describeSources(sources: Source[]): string[] {
  if (sources.length === 0) return ['There are no sources yet. Add one with: belay sources add URL'];
  const rows = sources.map(({ name, kind, health, freshAt, url }) => [
    clip(name),
    kind,
    marked(words.HEALTH_WORDS[health]),
    dataAge(freshAt, Date.now()),
    url,
  ]);
  const notes = sources.flatMap(({ name, problem, notice }) =>
    [problem, notice].flatMap((note) => (note ? `${clip(name)}: ${note}` : [])),
  );
  return [...table(['NAME', 'KIND', 'HEALTH', 'DATA', 'URL'], rows), ...notes];
}

function fromEnvironment(variable: string): string {
  const value = process.env[variable];
  // The name is left out of the message, because it is often the secret itself, given by mistake.
  if (!value?.trim())
    throw new Error('That environment variable is empty or not set. Give its name, without a $.');
  return value;
}

function secretFrom(pair: string): [string, string] {
  const [name, variable] = pair.split('=');
  if (!name || !variable) throw new Error('--secret-env takes NAME=VARIABLE.');
  return [name, fromEnvironment(variable).trim()];
}

async function readSettings(file: string): Promise<Record<string, Json>> {
  try {
    return JSON.parse((await readFile(file, 'utf8')).trim()) as Record<string, Json>;
  } catch (error) {
    throw new Error(`Cannot read the settings in ${file}: ${messageOf(error)}`, { cause: error });
  }
}

async function newSource(url: string, options: AddOptions): Promise<NewSource> {
  return {
    url,
    name: options.name,
    token: options.tokenEnv && fromEnvironment(options.tokenEnv),
    settings: options.settings ? await readSettings(options.settings) : undefined,
    secrets: Object.fromEntries((options.secretEnv ?? []).map(secretFrom)),
  };
}

export async function add(
  session: Session,
  command: Command,
  url: string,
  options: AddOptions,
): Promise<void> {
  const source = await session.call('addSource', await newSource(url, options));
  print(command, source, () => describeSources([source]));
}

export async function test(command: Command, url: string, options: AddOptions): Promise<void> {
  const [{ testConnection }, { a2aConnection }, { connectionOf }] = await Promise.all([
    import('../../a2a/connection-test.ts'),
    import('../../console/sources/plain/kind.ts'),
    import('../../console/sources/sources.ts'),
  ]);
  const report = await testConnection(a2aConnection(connectionOf(await newSource(url, options))));
  const checks = (['listing', 'streaming', 'push', 'cancel'] as const).map((name) => [
    name,
    report[name].works,
    report[name].detail,
  ]);
  print(command, report, () => [
    `${clip(report.name)}: ${report.protocol}`,
    report.signature,
    ...table(['CHECK', 'WORKS', ''], checks),
  ]);
}

export async function list(session: Session, command: Command): Promise<void> {
  print(command, await session.read((reader) => reader.sources()), describeSources);
}

export async function remove(session: Session, command: Command, which: string): Promise<void> {
  const { id, name } = sourceNamed(session.reader, which);
  const unsent = session.reader.outbox.unsent().filter((row) => row.sourceId === id);
  await session.call('removeSource', { id });
  if (unsent.length > 0)
    remark(`${words.plural(unsent.length, 'queued action')} will not be sent. See belay outbox.`);
  print(command, { id, name }, () => `Removed ${name}.`);
}

export async function watch(
  session: Session,
  command: Command,
  source: string,
  taskId: string,
): Promise<void> {
  const node = await session.call('watchTask', { sourceId: sourceNamed(session.reader, source).id, taskId });
  print(
    command,
    node,
    () => `Watching ${node.id} (${clip(node.title)}): ${marked(words.TASK_WORDS[node.state])}`,
  );
}

export async function sync(session: Session, command: Command): Promise<void> {
  const unsent = session.reader.outbox.unsent();
  const sources = await session.call('sync', null);
  const states = Map.groupBy(unsent, ({ id }) => words.outboxWords(session.reader.outbox.known(id)).label);
  const summary = [...states].map(
    ([label, rows]) => `Outbox: ${words.plural(rows.length, 'action')} · ${label}`,
  );
  print(command, sources, () => [...describeSources(sources), ...summary]);
}
