import { app } from 'electron';

const SCHEME = 'belay';
const MAX_LINK_CHARACTERS = 2048;

/**
 * The page's route for a link: `belay://approvals/ID` is `#/approvals/ID`. Any web page can open one, so
 * only the screen and the path are kept, and a route does nothing but choose what is shown.
 */
function routeOf(link: string): string | undefined {
  const url = link.length <= MAX_LINK_CHARACTERS ? URL.parse(link) : null;
  return url?.protocol === `${SCHEME}:` ? `#/${url.hostname.toLowerCase()}${url.pathname}` : undefined;
}

/** Chromium adds and reorders arguments, so the link can be anywhere among them. */
export function routeIn(commandLine: string[]): string | undefined {
  return commandLine.map(routeOf).find(Boolean);
}

/** The Windows installer registers no scheme; the other packages do. A checkout must not take it over. */
export function claimLinks(): void {
  if (process.platform === 'win32' && app.isPackaged) app.setAsDefaultProtocolClient(SCHEME);
}
