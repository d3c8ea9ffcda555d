import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { run, toStandardError } from '../../../build/programs.mjs';

/** The path of a program in the user's cache, installed from conda-forge the first time. */
export function cachedProgram(name: string, condaPackage: string) {
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'belay', name);
  const program = join(prefix, 'bin', name);
  const create = ['create', '--yes', '--quiet', '--override-channels', '-c', 'conda-forge', '-p', prefix];
  if (existsSync(program) || run('micromamba', [...create, condaPackage], toStandardError)) return program;
  throw new Error(`Could not install ${name}. Put micromamba on the PATH, or run with --no-peers.`);
}
