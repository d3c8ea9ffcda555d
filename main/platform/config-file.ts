import { parseDocument } from 'yaml';
import { readText } from './read-text.ts';

/** Reads YAML, or JSON, which is YAML too. `check` gets null for an empty file, and throws what is wrong. */
export function readConfigFile<Config>(file: string, check: (value: unknown) => Config): Config {
  try {
    const document = parseDocument(readText(file), { merge: true });
    // A warning is about something that was not understood, such as the tag in `!env NAME`.
    const [fault] = [...document.errors, ...document.warnings];
    if (fault) throw fault;
    return check(document.toJS());
  } catch (error) {
    // A YAML error goes on to quote the line, which may hold a secret.
    const cause = (error as Error).message.replace(/:?\n[^]*/, '');
    throw new Error(`Cannot use the configuration ${file}: ${cause}`, { cause: error });
  }
}
