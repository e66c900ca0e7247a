/** Full-text search whose cost does not grow with how common the query's words are. */
import type { Queryable } from "../../infra/database/database.ts";
import type { KnowledgeQuery } from "../../workflows/contract/knowledge.ts";
import type { Entry } from "../../workflows/knowledge/entry.ts";
import { mostRelevantFirst, type Term } from "../../workflows/knowledge/relevance.ts";
import { queryWords } from "../../workflows/knowledge/words.ts";
import { offered, Parameters } from "./conditions.ts";
import { ENTRY } from "./rows.ts";
import { ownerWord, readTerms, wordQuery } from "./word-index.ts";

/** How many entries one probe of the index may bring up for ranking. */
const CANDIDATES = 400;

/**
 * Every entry that has one of the rare words is ranked. The common ones have too many entries for that, so they give
 * samples: of the entries that have the three least common, the two least common, and the least common.
 */
function probesFor(terms: Term[]): string[] {
  let entries = 0;
  const rare = terms.filter((term) => {
    entries += term.entries;
    return entries <= CANDIDATES;
  });
  const words = (some: Term[]): string[] => some.map(({ word }) => word);
  const common = words(terms.slice(rare.length, rare.length + 3));
  return [
    ...(rare.length > 0 ? [wordQuery(words(rare), "|")] : []),
    ...common.map((_, at) => wordQuery(common.slice(0, common.length - at), "&")),
  ];
}

/** The best first. */
export async function searchText(database: Queryable, tenant: string, query: KnowledgeQuery): Promise<Entry[]> {
  const terms = await readTerms(database, tenant, query.process, queryWords(query.query ?? ""));
  if (terms.length === 0) return [];
  const parameters = new Parameters();
  const isOffered = offered(parameters, tenant, query);
  const owners = wordQuery([ownerWord(tenant, ""), ownerWord(tenant, query.process)], "|");
  const has = (words: string): string => `words @@ ${parameters.add(words)}::tsquery`;
  const relevance = terms
    .map(({ word, weight }) => `(${has(wordQuery([word], "&"))})::integer * ${weight}`)
    .join(" + ");
  const probes = probesFor(terms).map(
    (probe) =>
      `(select id, key, hundredths, ${relevance} as relevance from knowledge
        where ${isOffered} and ${has(`${probe} & ${owners}`)} limit ${CANDIDATES})`,
  );
  const rows = await database.query<Entry & { relevance: number }>(
    `select ${ENTRY}, relevance from knowledge join (
       select id, relevance from (${probes.join(" union ")}) as candidates
       order by relevance desc, hundredths desc, key limit ${parameters.add(query.limit * (query.nodes.length + 2))}
     ) as best using (id)`,
    parameters.values,
  );
  return mostRelevantFirst(rows.map(({ relevance, ...entry }) => ({ entry, relevance })));
}
