import { setImmediate } from 'node:timers/promises';

const ITEMS_BETWEEN_PAUSES = 2000;

/** A long loop with pauses in it. The engine that makes a report must still be free to send a stop. */
export async function eachWithPauses<Item>(
  items: readonly Item[],
  visit: (item: Item, index: number) => void,
): Promise<void> {
  for (const [index, item] of items.entries()) {
    if (index > 0 && index % ITEMS_BETWEEN_PAUSES === 0) await setImmediate();
    visit(item, index);
  }
}
