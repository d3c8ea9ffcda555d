import { readFile } from 'node:fs/promises';
import { extname, join, sep } from 'node:path';
import { protocol } from 'electron';

const SCHEME = 'app';
const HOST = 'belay';
export const PAGE_ORIGIN = `${SCHEME}://${HOST}`;

const PAGE_FOLDER = join(import.meta.dirname, '../renderer');
// The page reaches the engine through the preload, so it needs no network at all.
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "font-src 'self'",
  "img-src 'self' data:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.woff2': 'font/woff2',
};

/** Must run before the app is ready. `corsEnabled` stays off, or any origin could read the scheme. */
export function registerPageScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, supportFetchAPI: true } },
  ]);
}

/** Serves the built page to the default session, which is the window's. */
export function servePage(): void {
  protocol.handle(SCHEME, (request) => pageFile(new URL(request.url)).catch(notFound));
}

async function pageFile({ host, pathname }: URL): Promise<Response> {
  const file = join(PAGE_FOLDER, pathname === '/' ? 'index.html' : decodeURIComponent(pathname));
  const type = CONTENT_TYPES[extname(file)];
  if (host !== HOST || !file.startsWith(PAGE_FOLDER + sep) || !type) return notFound();
  return new Response(await readFile(file), {
    headers: { 'content-type': type, 'content-security-policy': POLICY, 'x-content-type-options': 'nosniff' },
  });
}

function notFound(): Response {
  return new Response(null, { status: 404 });
}
