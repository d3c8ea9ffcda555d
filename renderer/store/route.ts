export const SCREENS = ['operations', 'approvals', 'effects', 'incidents', 'outbox', 'sources'] as const;
export type Screen = (typeof SCREENS)[number];

/** `#/operations/ID/NODE`, `#/approvals/ID`, or a screen alone. */
export interface Route {
  screen: Screen;
  id?: string;
  nodeId?: string;
}

export function parseRoute(hash: string): Route {
  try {
    const [, name, id, nodeId] = hash.split('/').map(decodeURIComponent);
    const screen = SCREENS.find((each) => each === name);
    return screen ? { screen, id: id || undefined, nodeId: nodeId || undefined } : { screen: 'operations' };
  } catch {
    // A link that was cut off in the middle of an escape.
    return { screen: 'operations' };
  }
}

export function hrefOf({ screen, id, nodeId }: Route): string {
  const parts = [screen, id, nodeId].filter((part) => part !== undefined);
  return `#/${parts.map((part) => encodeURIComponent(part.toWellFormed())).join('/')}`;
}

export function operationHref(id: string, nodeId?: string): string {
  return hrefOf({ screen: 'operations', id, nodeId });
}

export function operationIdOf(route: Route): string | undefined {
  return route.screen === 'operations' || route.screen === 'incidents' ? route.id : undefined;
}

export const SCREEN_NAMES: Record<Screen, string> = {
  operations: 'Operations',
  approvals: 'Approvals',
  effects: 'Side effects',
  incidents: 'Incidents',
  outbox: 'Outbox',
  sources: 'Sources',
};
