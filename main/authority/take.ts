/** Removes the first items of a set, and returns them. */
export function take<Item>(items: Set<Item>, most: number): Item[] {
  const taken: Item[] = [];
  for (const item of items) {
    if (taken.length === most) break;
    taken.push(item);
    items.delete(item);
  }
  return taken;
}
