import type { ReactNode } from 'react';
import { PromptDialog } from '../actions/prompt-dialog.tsx';
import { ApprovalsScreen } from '../approvals/approvals-screen.tsx';
import { EffectsScreen } from '../effects/effects-screen.tsx';
import { OperationScreen } from '../operation/operation-screen.tsx';
import { OperationsScreen } from '../operations/operations-screen.tsx';
import { OutboxScreen } from '../outbox/outbox-screen.tsx';
import { FirstRun, SourcesScreen } from '../sources/sources-screen.tsx';
import { useConsole } from '../store/hooks.ts';
import { Boundary } from '../ui/boundary.tsx';
import { Empty } from '../ui/empty.tsx';
import { Banners } from './banners.tsx';
import { Notices } from './notices.tsx';
import { Sidebar } from './sidebar.tsx';
import { TopBar } from './top-bar.tsx';
import './shell.css';

function CurrentScreen(): ReactNode {
  const route = useConsole((state) => state.route);
  const loaded = useConsole((state) => state.loaded);
  const resetting = useConsole((state) => state.demo?.resetting);
  const hasSources = useConsole((state) => state.sources.length > 0);
  const { screen, id } = route;
  if (!loaded) return <Empty title="Opening the console">Reading what this device has cached.</Empty>;
  if (resetting)
    return <Empty title="Resetting the demo">The sample agents are starting their story again.</Empty>;
  if (screen === 'sources') return <SourcesScreen />;
  if (screen === 'outbox') return <OutboxScreen />;
  if (!hasSources) return <FirstRun />;
  if (screen === 'approvals') return <ApprovalsScreen id={id} />;
  if (screen === 'effects') return <EffectsScreen />;
  return id === undefined ? (
    <OperationsScreen list={screen} />
  ) : (
    <OperationScreen key={id} route={route} id={id} />
  );
}

export function App(): ReactNode {
  const screen = useConsole((state) => state.route.screen);
  return (
    <div className="app">
      <TopBar />
      <Sidebar />
      <main>
        <Banners />
        <div className="main-screen">
          <Boundary key={screen}>
            <CurrentScreen />
          </Boundary>
        </div>
        <Notices />
      </main>
      <PromptDialog />
    </div>
  );
}
