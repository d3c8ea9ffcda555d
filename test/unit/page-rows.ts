import { noCounts } from '../../shared/record/counts.ts';

export function nodeRow(id: string, parentId: string | null, more = {}) {
  return {
    id,
    parentId,
    operationId: 'root',
    sourceId: 'source',
    agent: 'worker',
    title: id,
    level: 'guarded',

    taskId: null,
    contextId: null,
    state: 'working',
    scopes: [],
    createdAt: 0,
    updatedAt: 0,
    expiresAt: null,
    cancellation: 'not-requested',
    credentials: 'none',
    cessation: 'running',
    ...more,
  };
}

export function counts(some = {}) {
  return { ...noCounts(), ...some };
}
