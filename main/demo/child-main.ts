import type { AgentProcess, AuthoritySettings } from './cast.ts';
import { COMMANDER } from './cast.ts';
import { exchangeWithParent } from './child.ts';

/** Runs one of the demo's processes, until its parent is gone. */
export async function runChild(role: string): Promise<void> {
  if (!process.connected) throw new Error('This command is started by `belay demo` and `belay drill`.');
  process.on('disconnect', () => process.exit());

  if (role === 'authority') {
    const { startAuthority } = await import('../authority/start.ts');
    const settings = await exchangeWithParent<AuthoritySettings>('loaded');
    const { url } = await startAuthority({ ...settings, port: 0, adminName: COMMANDER });
    process.send?.(url);
  } else if (role === 'drill') {
    await (await import('./drill/sample-agent.ts')).serveSampleAgent();
  } else {
    await (await import('./agents/host.ts')).hostAgents(role as AgentProcess);
  }
}
