import { hash } from 'node:crypto';

export function shortId(digest: string): string {
  return digest.slice(0, 24);
}

export function nodeIdOf(sourceId: string, taskId: string): string {
  return shortId(hash('sha256', `${sourceId}\n${taskId}`));
}
