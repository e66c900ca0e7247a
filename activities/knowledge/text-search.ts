/** Full-text search that ranks a bounded number of entries, however common the query's words are. */
import type { Queryable } from "../../infra/database/database.ts";
import type { KnowledgeQuery } from "../../workflows/contract/knowledge.ts";
import { mostRelevantFirst, type Term } from "../logic/knowledge/relevance.ts";
import type { Ranked } from "../logic/knowledge/selection.ts";
import { queryWords } from "../logic/knowledge/words.ts";
import { Conditions } from "../sql/conditions.ts";
import { offered } from "./offered.ts";
import { RANKED } from "./rows.ts";
import { ownerWord, readTerms, wordQuery } from "./word-index.ts";

/** How many entries one probe of the index may bring up for ranking. */
const CANDIDATES = 400;

/**
 * Each list of word queries is tried in order, until it has given enough candidates. Every entry that has one of the
 * rare words is one. The common words have too many entries for that, so they give a sample: first of the entries that
 * have the three least common, then two, then one.
 */
function probesFor(terms: Term[]): string[][] {
  const rare: string[] = [];
  const common: string[] = [];
  let entries = 0;
  for (const term of terms) {
    entries += term.entries;
    (entries <= CANDIDATES ? rare : common).push(term.word);
  }
  return [
    rare.length > 0 ? [wordQuery(rare, "|")] : [],
    [3, 2, 1].filter((size) => size <= common.length).map((size) => wordQuery(common.slice(0, size), "&")),
  ].filter((queries) => queries.length > 0);
}

/** The best first. */
export async function searchText(database: Queryable, tenant: string, query: KnowledgeQuery): Promise<Ranked[]> {
  const { terms, share } = await readTerms(
    database,
    tenant,
    query.process,
    queryWords(query.query ?? "", query.unasked !== undefined),
  );
  const owners = wordQuery([ownerWord(tenant, ""), ownerWord(tenant, query.process)], "|");
  // Reading the owners' long lists pays only where they rule most entries out. `offered` tests the owner anyway.
  const owned = (words: string): string => (share < 0.5 ? `${words} & ${owners}` : words);
  const most = query.limit * (query.nodes.length + 2);
  const probe = (queries: string[]): Promise<(Ranked & { relevance: number })[]> => {
    const sql = new Conditions();
    const isOffered = offered(sql, tenant, query);
    const has = (words: string): string => `words @@ ${sql.bind(words)}::tsquery`;
    const relevance = terms
      .map(({ word, weight }) => `(${has(wordQuery([word], "&"))})::integer * ${weight}`)
      .join(" + ");
    const matching = (words: string): string =>
      `(select ${RANKED}, words from knowledge where ${isOffered} and ${has(owned(words))} limit ${CANDIDATES})`;
    return database.query(
      `select distinct ${RANKED}, ${relevance} as relevance
       from (select * from (${queries.map(matching).join(" union all ")}) as probe limit ${CANDIDATES}) as candidates
       order by relevance desc, hundredths desc, key limit ${sql.bind(most)}`,
      sql.values,
    );
  };
  const rows = (await Promise.all(probesFor(terms).map(probe))).flat();
  const found = new Map(rows.map(({ relevance, ...entry }) => [entry.id, { entry, relevance }]));
  return mostRelevantFirst([...found.values()]).slice(0, most);
}
