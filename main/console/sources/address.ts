export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}

/** Whether a secret sent to this address stays private. */
export function keepsSecrets(url: URL): boolean {
  return url.protocol === 'https:' || isLoopback(url);
}

/** An address as people paste it: with quotes or spaces around it, or without its scheme. */
export function parseAddress(pasted: string): URL {
  const text = pasted.replace(/^[\s"'<]+|[\s"'>]+$/g, '');
  const hasScheme = text.includes('://');
  const url = URL.parse(hasScheme ? text : `http://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Error('That is not an HTTP address. Give one such as https://agents.example.com.');
  }
  if (url.username || url.password) {
    throw new Error('Leave the user name and password out of the address, and give them as secrets.');
  }
  url.hash = '';
  return hasScheme || isLoopback(url) ? url : parseAddress(`https://${text}`);
}

/** A token as people paste it: with a line ending, or with the header's first word. */
export function parseToken(pasted: string): string {
  const token = pasted.trim().replace(/^bearer\s+/i, '');
  if (!/^[ -~]*$/.test(token))
    throw new Error('The token has a line break or another character that HTTP cannot carry.');
  return token;
}
