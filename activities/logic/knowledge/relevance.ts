/** How well an entry answers a search. */
import { mostTrustedFirst, type Ranked } from "./selection.ts";

/** Of a long query, only the rarest words are compared. */
const MOST_TERMS = 16;
/** The customary constant of reciprocal rank fusion. */
const FUSION = 60;

/** A word of the query. An entry's relevance is the sum of the weights of those that it has. */
export interface Term {
  word: string;
  /** How many entries have it. */
  entries: number;
  weight: number;
}

/** The rarest first. The weight is BM25's inverse document frequency, as a whole number so that ties are exact. */
export function termsOf(entriesByWord: ReadonlyMap<string, number>, total: number): Term[] {
  return [...entriesByWord]
    .filter(([, entries]) => entries > 0)
    .map(([word, entries]) => ({ word, entries, weight: Math.ceil(100 * Math.log((total + 1) / (entries + 0.5))) }))
    .sort((a, b) => a.entries - b.entries || (a.word < b.word ? -1 : 1))
    .slice(0, MOST_TERMS);
}

export function mostRelevantFirst(found: readonly { entry: Ranked; relevance: number }[]): Ranked[] {
  return found
    .filter(({ relevance }) => relevance > 0)
    .sort((a, b) => b.relevance - a.relevance || mostTrustedFirst(a.entry, b.entry))
    .map(({ entry }) => entry);
}

/** One order from several, whose scores cannot be compared. */
export function fused(...rankings: readonly Ranked[][]): Ranked[] {
  const found = new Map<string, { entry: Ranked; relevance: number }>();
  for (const ranking of rankings) {
    for (const [rank, entry] of ranking.entries())
      found.set(entry.id, { entry, relevance: (found.get(entry.id)?.relevance ?? 0) + 1 / (FUSION + rank) });
  }
  return mostRelevantFirst([...found.values()]);
}
