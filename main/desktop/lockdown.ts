import type { IpcMainEvent, Session, WebContents } from 'electron';
import { PAGE_ORIGIN } from './page-scheme.ts';

/** For the page's copy buttons. It cannot read the clipboard. */
const ALLOWED_PERMISSION = 'clipboard-sanitized-write';

export function lockDownContents(contents: WebContents): void {
  contents.on('will-frame-navigate', (event) => {
    const isReload = event.isMainFrame && event.url.split('#')[0] === `${PAGE_ORIGIN}/`;
    if (!isReload) event.preventDefault();
  });
  contents.on('will-attach-webview', (event) => event.preventDefault());
  contents.setWindowOpenHandler(() => ({ action: 'deny' }));
}

export function lockDownSession(session: Session): void {
  session.setPermissionCheckHandler((_contents, permission) => permission === ALLOWED_PERMISSION);
  session.setPermissionRequestHandler((_contents, permission, answer) =>
    answer(permission === ALLOWED_PERMISSION),
  );
  // The spell checker would download its dictionaries from Google.
  session.setSpellCheckerEnabled(false);
}

export function isFromPage({ senderFrame }: IpcMainEvent): boolean {
  return senderFrame?.origin === PAGE_ORIGIN && senderFrame.parent === null;
}
