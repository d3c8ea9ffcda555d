import type { Source } from '../../../shared/console/rows.ts';
import { addressesOf } from './connection.ts';
import type { Connection, SourceKind } from './source.ts';

const PROBE_TIMEOUT_MS = 30_000;

/** In the order in which an address is tried. Each loads only when it is needed. */
export const KINDS: Record<Source['kind'], () => Promise<SourceKind>> = {
  authority: async () => (await import('./authority/kind.ts')).authoritySources,
  a2a: async () => (await import('./plain/kind.ts')).plainSources,
};

/** Works out what is at an address, by asking each kind in turn. */
export async function identify<Found>(
  candidate: Connection,
  closed: AbortSignal,
  ask: (kind: SourceKind, signal: AbortSignal) => Promise<Found | undefined>,
): Promise<[Source['kind'], Found]> {
  const signal = AbortSignal.any([closed, AbortSignal.timeout(PROBE_TIMEOUT_MS)]);
  const replicas = addressesOf(candidate.url).length > 1;
  for (const kind of replicas ? (['authority'] as const) : (Object.keys(KINDS) as Source['kind'][])) {
    const found = await ask(await KINDS[kind](), signal);
    if (found) return [kind, found];
  }
  throw new Error(
    `No Belay authority answers at ${candidate.url}. Check the addresses, and its CA if that is private.`,
  );
}
