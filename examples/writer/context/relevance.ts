import { type Passage, stemsOf } from "../corpus/prose.ts";

/** The most relevant first, by the words shared with the query. Rare words weigh more, and ties go by id. */
export function ranked<Item extends Passage>(items: Item[], query: string): { item: Item; relevance: number }[] {
  const indexed = items.map((item) => ({ item, stems: stemsOf(item.text) }));
  const weights = [...stemsOf(query)].map((stem) => {
    const holders = indexed.filter(({ stems }) => stems.has(stem)).length;
    return { stem, weight: Math.log(1 + items.length / (holders || 1)) };
  });
  return indexed
    .map(({ item, stems }) => {
      const shared = weights.reduce((sum, { stem, weight }) => sum + (stems.has(stem) ? weight : 0), 0);
      return { item, relevance: shared / Math.log(Math.E + stems.size) };
    })
    .sort((a, b) => b.relevance - a.relevance || (a.item.id < b.item.id ? -1 : 1));
}
