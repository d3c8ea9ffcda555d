import '@fontsource-variable/inter';
import '@fontsource-variable/jetbrains-mono';
import './ui/theme.css';
import './ui/ui.css';
import './ui/controls.css';
import './ui/layout.css';
import './ui/table.css';
import './ui/dialog.css';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import type { Link } from '../shared/console/contract.ts';
import { App } from './shell/app.tsx';
import { SessionContext } from './store/hooks.ts';
import { Session } from './store/session.ts';
import { socketLink } from './store/socket-link.ts';

declare global {
  interface Window {
    /** Set by the desktop app's preload. */
    belay?: Link;
  }
}

const root = document.getElementById('root');
if (!root) throw new Error('The page has no root element.');

createRoot(root).render(
  <StrictMode>
    <SessionContext value={new Session(window.belay ?? socketLink())}>
      <App />
    </SessionContext>
  </StrictMode>,
);
