import { mkdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { AsyncEntry } from '@napi-rs/keyring';
import writeFileAtomic from 'write-file-atomic';

export type SecretPlace = 'keychain' | 'file';

/** Long enough for a person to unlock the keychain. */
const KEYCHAIN_TIMEOUT_MS = 30_000;

function mayHaveKeychain(): boolean {
  if (process.env.BELAY_SECRETS === 'file') return false;
  return process.platform !== 'linux' || Boolean(process.env.DBUS_SESSION_BUS_ADDRESS);
}

async function keychainEntry(key: string): Promise<AsyncEntry> {
  const keyring = await import('@napi-rs/keyring');
  // Linux's other store, the kernel keyring, forgets everything at a restart.
  return new keyring.AsyncEntry('Belay', key, { linux: { store: 'secret-service' } });
}

/** Secrets in the system keychain, or in private files where there is none or `BELAY_SECRETS` is `file`. */
export class Secrets {
  readonly #folder: string;

  constructor(home: string) {
    this.#folder = join(home, 'secrets');
  }

  async write(key: string, secret: string): Promise<SecretPlace> {
    if (mayHaveKeychain()) {
      try {
        await (await keychainEntry(key)).setPassword(secret, AbortSignal.timeout(KEYCHAIN_TIMEOUT_MS));
        return 'keychain';
      } catch {
        // Only trying shows whether a session has a keychain, and whether it takes a secret of this size.
      }
    }
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeFileAtomic(join(this.#folder, key), secret, { mode: 0o600 });
    return 'file';
  }

  async read(key: string, place: SecretPlace): Promise<string> {
    if (place === 'file') return readFile(join(this.#folder, key), 'utf8');
    const secret = await (await keychainEntry(key)).getPassword(AbortSignal.timeout(KEYCHAIN_TIMEOUT_MS));
    if (secret == null) throw new Error('the keychain no longer has them');
    return secret;
  }

  async remove(key: string, place: SecretPlace): Promise<void> {
    if (place === 'file') await rm(join(this.#folder, key), { force: true });
    else await (await keychainEntry(key)).deleteCredential(AbortSignal.timeout(KEYCHAIN_TIMEOUT_MS));
  }
}
