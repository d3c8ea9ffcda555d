/** Without the spaces that pasting adds, and the quotes that `docker --env-file` and Windows' `set` keep. */
export function unquoted(pasted: string): string {
  return pasted
    .trim()
    .replace(/^["'“‘](.*)["'”’]$/s, '$1')
    .trim();
}

/** A token as people paste it, also as its whole header. */
export function pastedToken(pasted: string): string {
  const token = unquoted(unquoted(pasted).replace(/^(authorization:\s*)?bearer\s+/i, ''));
  if (/^[ -~]*$/.test(token)) return token;
  throw new Error('The token has a line break, or another character that HTTP cannot carry.');
}

/** The token in an environment variable. One that is empty counts as not set. */
export function tokenIn(variable: string): string | undefined {
  return pastedToken(process.env[variable] ?? '') || undefined;
}
