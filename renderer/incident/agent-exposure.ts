import { withReported } from '../../shared/console/agent-verdict.ts';
import { isExposed } from '../../shared/console/available-actions.ts';
import type { Caller } from '../../shared/console/caller.ts';
import { ask } from '../../shared/console/caller.ts';
import type { Agent, Exposure, TreeNode } from '../../shared/console/rows.ts';
import { useConsole, useSession, useSource } from '../store/hooks.ts';
import type { Loaded } from '../ui/loaded.ts';
import { useLoaded } from '../ui/loaded.ts';
import { usePaced } from './paced.ts';

/** A quarantined agent's verdict across all operations, read again whenever one of them changes. */
export function useExposure({ sourceId, name, quarantine }: Agent): Loaded<Exposure> {
  const session = useSession();
  const operations = useConsole((state) => state.operations);
  const live = useSource(sourceId)?.health === 'live';
  const entries = [...operations.values()]
    .filter((each) => each.sourceId === sourceId && each.agents?.includes(name))
    .reduce((sum, { head }) => sum + (head?.length ?? 0), 0);
  const key = usePaced(`${entries} ${quarantine?.at}`);
  const loaded = useLoaded(live ? key : undefined, () =>
    ask(session.call, sourceId, 'exposure', { id: name, body: {} }),
  );
  return { ...loaded, value: loaded.value && withReported(loaded.value, (id) => operations.get(id)) };
}

/** The governed tasks that keep it from being contained: the agent's own, and those below them. */
export async function exposedTasks(call: Caller, sourceId: string, exposure: Exposure): Promise<TreeNode[]> {
  const found: TreeNode[] = [];
  for (const { id, nodeIds } of exposure.operations.filter(({ verdict }) => verdict === 'stopping')) {
    const covered = new Set<string | null>(nodeIds);
    // A parent comes before its children.
    for (const row of (await ask(call, sourceId, 'status', { id })).nodes) {
      if (covered.has(row.parentId)) covered.add(row.id);
      const node = { ...row, sourceId };
      if (covered.has(node.id) && isExposed(node)) found.push(node);
    }
  }
  return found;
}
