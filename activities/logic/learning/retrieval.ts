/** Finds passages in libraries, and checks an answer's citations against them. */

import type { Json } from "../../../workflows/contract/json.ts";
import { citationOf, citationsIn } from "../../../workflows/contract/learning.ts";
import { listed } from "../../../workflows/contract/text.ts";
import { queryWords } from "../knowledge/words.ts";
import type { Passage } from "./passages.ts";
import { type Collection, type Embedder, meaningOf, type Search } from "./search.ts";

export type LibraryPassage = Passage & { document: string };
export type Retrieved = LibraryPassage & { citation: string; similarity: number };

export interface Libraries {
  /** Undefined if the tenant has no library of this name. */
  passagesOf(tenant: string, library: string): Promise<Collection<LibraryPassage> | undefined>;
}

export interface Retrieval {
  libraries: Record<string, Collection<LibraryPassage>>;
  query: string;
  limit: number;
}

export const DEFAULT_PASSAGES = 5;

/** The best first. A passage must share a telling word with the query, or be as near in meaning as the embedder asks. */
export async function findPassages(
  search: Search,
  embedder: Embedder | undefined,
  { libraries, query, limit }: Retrieval,
): Promise<Retrieved[]> {
  const asked = { words: queryWords(query), meaning: await meaningOf(query, embedder) };
  const found: Retrieved[] = [];
  for (const [library, passages] of Object.entries(libraries))
    for (const match of await search.similar(passages, asked)) {
      const { id, document, heading, page, text, similarity, byWords, byMeaning = -1 } = match;
      if (byWords > 0 || byMeaning >= (embedder?.minSimilarity ?? 0))
        found.push({ citation: citationOf(library, id), document, heading, page, text, similarity });
    }
  return found.sort((a, b) => b.similarity - a.similarity).slice(0, limit);
}

/** What an answer cites, or what the model is told if it cites a passage that it was not shown. */
export function checkCitations(
  answer: Json,
  retrieved: Retrieved[],
  { from, mustCite }: { from: string[]; mustCite?: boolean | undefined },
): { citations: string[] } | { problem: string } {
  const shown = retrieved.map(({ citation }) => citation);
  const citations = citationsIn(answer, from);
  const invented = citations.filter((citation) => !shown.includes(citation));
  const choice = shown.length > 0 ? `Cite only ${listed(shown, 20)}.` : "You were shown none, so cite none.";
  if (invented.length > 0)
    return { problem: `The answer cites ${listed(invented)}, which you were not shown. ${choice}` };
  if (!mustCite || citations.length > 0) return { citations };
  return { problem: `The answer cites no passage. Name the one that it rests on, as in [${shown[0]}].` };
}
