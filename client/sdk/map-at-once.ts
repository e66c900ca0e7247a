/** Maps at most `most` items at a time, and keeps their order. After a failure it begins no further item. */
export async function mapAtOnce<Item, Result>(
  items: readonly Item[],
  most: number,
  map: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  const queue = items.entries();
  let hasFailed = false;
  async function work(): Promise<void> {
    for (const [at, item] of queue) {
      if (hasFailed) return;
      try {
        results[at] = await map(item);
      } catch (error) {
        hasFailed = true;
        throw error;
      }
    }
  }
  await Promise.all(Array.from({ length: most }, work));
  return results;
}
