import {
  condition,
  defineSignal,
  proxySinks,
  setHandler,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';

const { bench } = proxySinks();

/** Starts ten children, `levels` deep, and waits for ever. */
export async function tree(levels: number) {
  const child = (_none, index: number) =>
    startChild(tree, { workflowId: `${workflowInfo().workflowId}.${index}`, args: [levels - 1] });
  await Promise.all(Array.from({ length: levels > 0 ? 10 : 0 }, child));
  await condition(() => false);
}

/** Tells when it has begun to wait, and again when it has resumed. */
export async function approval() {
  let approved = false;
  setHandler(defineSignal('approve'), () => void (approved = true));
  bench.tell();
  await condition(() => approved);
  bench.tell();
}
