import { CANCELLATIONS, CESSATIONS, CREDENTIAL_STATES, LEVELS, TASK_STATES } from '../record/facts.ts';
import type { TreeNode } from './rows.ts';

/**
 * A node as the cache keeps it and a tree is sent, at under half the size: no names, a number for each state,
 * and neither its source nor its operation. Moving bytes is most of the cost of opening a large tree.
 */
export type PackedNode = [
  level: number,
  contextId: string | null,
  createdAt: number,
  id: string,
  parentId: string | null,
  agent: string,
  title: string,
  taskId: string | null,
  scopes: string[],
  updatedAt: number,
  expiresAt: number | null,
  state: number,
  cancellation: number,
  credentials: number,
  cessation: number,
  optional?: Partial<TreeNode>,
];

/** For queries that look inside a packed node. */
export const PACKED_AT = { level: 0, contextId: 1, createdAt: 2 } as const;

export function packNode(node: TreeNode): PackedNode {
  const {
    level,
    contextId,
    createdAt,
    id,
    parentId,
    agent,
    title,
    taskId,
    scopes,
    updatedAt,
    expiresAt,
    state,
    cancellation,
    credentials,
    cessation,
    sourceId: _sourceId,
    operationId: _operationId,
    ...optional
  } = node;
  const packed: PackedNode = [
    LEVELS.indexOf(level),
    contextId,
    createdAt,
    id,
    parentId,
    agent,
    title,
    taskId,
    scopes,
    updatedAt,
    expiresAt,
    TASK_STATES.indexOf(state),
    CANCELLATIONS.indexOf(cancellation),
    CREDENTIAL_STATES.indexOf(credentials),
    CESSATIONS.indexOf(cessation),
  ];
  if (Object.keys(optional).length > 0) packed.push(optional);
  return packed;
}

export function unpackNode(packed: PackedNode, sourceId: string, operationId: string): TreeNode {
  const node = {
    id: packed[3],
    operationId,
    parentId: packed[4],
    agent: packed[5],
    title: packed[6],
    level: LEVELS[packed[0]],
    taskId: packed[7],
    contextId: packed[1],
    state: TASK_STATES[packed[11]],
    scopes: packed[8],
    createdAt: packed[2],
    updatedAt: packed[9],
    expiresAt: packed[10],
    cancellation: CANCELLATIONS[packed[12]],
    credentials: CREDENTIAL_STATES[packed[13]],
    cessation: CESSATIONS[packed[14]],
    sourceId,
  } as TreeNode;
  return packed[15] ? Object.assign(node, packed[15]) : node;
}

/** A string among them is the id of the source of those that follow it. */
export function unpackNodes(packed: (string | PackedNode)[], operationId: string): TreeNode[] {
  const nodes: TreeNode[] = [];
  let sourceId = '';
  for (const each of packed) {
    if (typeof each === 'string') sourceId = each;
    else nodes.push(unpackNode(each, sourceId, operationId));
  }
  return nodes;
}
