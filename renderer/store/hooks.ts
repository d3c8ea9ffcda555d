import { createContext, use } from 'react';
import { useStore } from 'zustand';
import type { Source } from '../../shared/console/rows.ts';
import type { TreeModel } from '../tree/model.ts';
import type { Session, State } from './session.ts';

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error('This component needs a SessionContext.');
  return session;
}

export function useConsole<Slice>(select: (state: State) => Slice): Slice {
  return useStore(useSession().store, select);
}

/** Changes every second. */
export function useNow(): number {
  return useConsole((state) => state.now);
}

export function useSource(id: string | undefined): Source | undefined {
  return useConsole((state) => state.sources.find((source) => source.id === id));
}

/** The tree on screen. The caller is drawn again whenever it changes. */
export function useTree(): TreeModel | null {
  useConsole((state) => state.treeVersion);
  return useConsole((state) => state.tree);
}
