import type { Source } from '../../../shared/console/rows.ts';
import type { Connection, Probe, SourceKind } from './source.ts';

const PROBE_TIMEOUT_MS = 30_000;

/** In the order in which an address is tried. Each loads only when it is needed. */
export const KINDS: Record<Source['kind'], () => Promise<SourceKind>> = {
  authority: async () => (await import('./authority/kind.ts')).authoritySources,
  a2a: async () => (await import('./plain/kind.ts')).plainSources,
};

/** Works out what is at an address. */
export async function identify(
  candidate: Connection,
  closed: AbortSignal,
): Promise<Probe & Pick<Source, 'kind'>> {
  const signal = AbortSignal.any([closed, AbortSignal.timeout(PROBE_TIMEOUT_MS)]);
  for (const kind of Object.keys(KINDS) as Source['kind'][]) {
    const probe = await (await KINDS[kind]()).probe(candidate, signal);
    if (probe) return { ...probe, kind };
  }
  throw new Error(`${candidate.url} is neither a Belay authority nor an A2A server. Check the address.`);
}
