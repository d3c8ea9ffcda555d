import type { Json } from '../../shared/console/rows.ts';

const LONGEST_CHECK_MS = 5000;

/**
 * What the agent's schema finds wrong with a reply, or null if it cannot say. A pattern or a few references
 * can take for ever, so the check runs in a worker, which can be ended.
 */
export function checkReply(schema: Json, value: Json): Promise<string[] | null> {
  const worker = new Worker(new URL('./schema-worker.ts', import.meta.url), { type: 'module' });
  return new Promise<string[] | null>((resolve) => {
    setTimeout(() => resolve(null), LONGEST_CHECK_MS);
    worker.addEventListener('error', () => resolve(null));
    worker.addEventListener('message', ({ data }: MessageEvent<string[] | null>) => resolve(data));
    worker.postMessage({ schema, value });
  }).finally(() => worker.terminate());
}
