import type { Block, BlockChange } from "../../../workflows/contract/documents.ts";

/** The longest rising subsequence: the blocks that have stayed in order. */
export function inOrder(places: readonly number[]): Set<number> {
  const tails: number[] = [];
  const previous = new Map<number, number | undefined>();
  for (const place of places) {
    const length = tails.findLastIndex((tail) => tail < place) + 1;
    previous.set(place, tails[length - 1]);
    tails[length] = place;
  }
  const kept = new Set<number>();
  for (let place = tails.at(-1); place !== undefined; place = previous.get(place)) kept.add(place);
  return kept;
}

/** Every block of either version, in the order of `after`. A removed one stands where it stood. */
export function changesBetween(before: readonly Block[], after: readonly Block[]): BlockChange[] {
  const places = new Map(before.map(({ id }, at) => [id, at]));
  const remaining = new Set(after.map(({ id }) => id));
  const steady = inOrder(after.flatMap(({ id }) => places.get(id) ?? []));
  const removedFrom = (start: number): BlockChange[] => {
    const removed: BlockChange[] = [];
    for (let at = start, old = before[at]; old && !steady.has(at); old = before[++at])
      if (!remaining.has(old.id)) removed.push({ block: old.id, change: "removed", before: old.markdown, after: null });
    return removed;
  };
  const changes = after.flatMap(({ id: block, markdown }): BlockChange[] => {
    const at = places.get(block) ?? -1;
    const old = before[at]?.markdown;
    if (old === undefined) return [{ block, change: "added", before: null, after: markdown }];
    const change = old !== markdown ? "changed" : steady.has(at) ? "same" : "moved";
    return [{ block, change, before: old, after: markdown }, ...(steady.has(at) ? removedFrom(at + 1) : [])];
  });
  return [...removedFrom(0), ...changes];
}
