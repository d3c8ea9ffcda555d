import { AuthorityClient, AuthorityRefusal } from '../../../client/authority-client.ts';
import { newDeviceKey } from '../../../client/device-key.ts';
import type { Connection, Probe, SourceKind } from '../source.ts';
import { AuthoritySource } from './authority-source.ts';

const RECOGNITION_TIMEOUT_MS = 5000;

function isUnauthenticated(error: unknown): boolean {
  return error instanceof AuthorityRefusal && error.problem.code === 'unauthenticated';
}

async function probe(
  { url: pasted, settings, secrets }: Connection,
  signal: AbortSignal,
): Promise<Probe | undefined> {
  // Only plain servers take settings, and these may name a proxy that this request would go around.
  if (Object.keys(settings).length > 0) return undefined;
  const address = new URL(pasted);
  const url = address.origin + address.pathname.replace(/\/(v1(\/.*)?)?$/, '');
  const client = new AuthorityClient(url);
  try {
    // The token is held back until the server has shown what it is.
    const anonymous = { bearer: '', signal, timeoutMs: RECOGNITION_TIMEOUT_MS };
    if (!(await client.call('me', undefined, anonymous).then(() => false, isUnauthenticated)))
      return undefined;
    if (!secrets.token) throw new Error(`${url} is a Belay authority, and needs a token.`);
    const { authorityId } = await client.call('me', undefined, { bearer: secrets.token, signal });
    // Adding a source again makes a new key, which is also the way on after one is revoked.
    const kept = { token: secrets.token, deviceKey: newDeviceKey() };
    return { url, settings, secrets: kept, name: address.host, fingerprint: authorityId };
  } catch (error) {
    if (!(error instanceof AuthorityRefusal)) throw error;
    throw new Error(`The authority at ${url} refused the token. ${error.message}`, { cause: error });
  } finally {
    await client.close();
  }
}

export const authoritySources: SourceKind = { probe, open: (context) => new AuthoritySource(context) };
