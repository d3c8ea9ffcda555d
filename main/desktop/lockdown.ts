import { type IpcMainEvent, type Session, shell, type WebContents } from 'electron';
import { PAGE_ORIGIN } from './page-scheme.ts';

/** For the page's copy buttons. It cannot read the clipboard. */
const ALLOWED_PERMISSION = 'clipboard-sanitized-write';
const LOOPBACK_NAMES = ['127.0.0.1', '[::1]', 'localhost'];

export function lockDownContents(contents: WebContents): void {
  contents.on('will-frame-navigate', (event) => {
    const isReload = event.isMainFrame && event.url.split('#')[0] === `${PAGE_ORIGIN}/`;
    if (!isReload) event.preventDefault();
  });
  contents.on('will-attach-webview', (event) => event.preventDefault());
  contents.setWindowOpenHandler(({ url }) => {
    if (URL.canParse(url)) openInBrowser(new URL(url));
    return { action: 'deny' };
  });
}

/** For signing in. Any other scheme could start a program. */
function openInBrowser({ protocol, hostname, href }: URL): void {
  if (protocol !== 'https:' && !(protocol === 'http:' && LOOPBACK_NAMES.includes(hostname))) return;
  shell.openExternal(href).catch((error: Error) => console.error(`No browser opened: ${error.message}`));
}

export function lockDownSession(session: Session): void {
  session.setPermissionCheckHandler((_contents, permission) => permission === ALLOWED_PERMISSION);
  session.setPermissionRequestHandler((_contents, permission, answer) =>
    answer(permission === ALLOWED_PERMISSION),
  );
  // The page makes its own files, such as reports. Electron asks where to save each.
  session.on('will-download', (event, item) => {
    if (!item.getURL().startsWith('blob:')) event.preventDefault();
  });
  // The spell checker would download its dictionaries from Google.
  session.setSpellCheckerEnabled(false);
}

export function isFromPage({ senderFrame }: IpcMainEvent): boolean {
  return senderFrame?.origin === PAGE_ORIGIN && senderFrame.parent === null;
}
