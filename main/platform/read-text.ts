import { readFileSync, statSync } from 'node:fs';

/** Just under the longest string that Node can hold. */
const MAX_MEGABYTES = 500;

/** A file's text, without its byte order mark. */
export function readText(file: string): string {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found || found.isDirectory()) throw new Error(`There is no file ${file}.`);
  if (found.size > MAX_MEGABYTES * 1e6) throw new Error(`${file} is over the limit of ${MAX_MEGABYTES} MB.`);
  const bytes = readFileSync(file);
  // Windows PowerShell saves redirected output as UTF-16.
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8').decode(bytes);
}
