import type { Queryable } from "../../infra/database/database.ts";
import type { KnowledgeQuery, Known } from "../../workflows/contract/knowledge.ts";
import type { Entry } from "../logic/knowledge/entry.ts";
import { fused } from "../logic/knowledge/relevance.ts";
import { type Found, keysOf, type Ranked, select } from "../logic/knowledge/selection.ts";
import { chooseUnasked } from "../logic/knowledge/unasked.ts";
import { storable } from "../sql/columns.ts";
import { Conditions } from "../sql/conditions.ts";
import { mostTrusted } from "./offered.ts";
import { ENTRY, RANKED } from "./rows.ts";
import { searchText } from "./text-search.ts";

export async function lookUp(
  database: Queryable,
  tenant: string,
  asked: KnowledgeQuery,
  nearest?: (query: KnowledgeQuery) => Promise<Entry[]>,
): Promise<Known[]> {
  const query = { ...asked, keys: asked.keys?.map(storable), cited: asked.cited.map(storable) };
  const { exact, prefixes } = keysOf(query);
  const isSearch = Boolean(query.query?.trim());
  const [byWords, byMeaning, ...byPrefix] = await Promise.all([
    isSearch ? searchText(database, tenant, query) : [],
    isSearch && nearest ? nearest(query) : [],
    ...prefixes.map((prefix) => browse(database, tenant, query, prefix)),
  ]);
  const browsed = byPrefix.flat();
  const load = async (searched: Ranked[]): Promise<Found> => {
    const keys = [...new Set([...query.cited, ...exact, ...[...searched, ...browsed].map(({ key }) => key)])];
    const sql = `select ${ENTRY} from knowledge where tenant = $1 and key = any($2) and process in ('', $3) and not retired`;
    const entries = keys.length > 0 ? await database.query<Entry>(sql, [tenant, keys, query.process]) : [];
    return { searched, browsed, entries };
  };
  let found = await load(fused(byWords, byMeaning));
  if (!query.unasked) return select(query, found);
  const about = String(query.unasked.about);
  if (chooseUnasked(query, found).isCut && about.trim())
    found = await load(await searchText(database, tenant, { ...query, query: about }));
  return select(query, { searched: chooseUnasked(query, found).chosen, browsed: [], entries: found.entries });
}

function browse(database: Queryable, tenant: string, query: KnowledgeQuery, prefix: string): Promise<Ranked[]> {
  const sql = new Conditions();
  return database.query<Ranked>(
    mostTrusted(sql, tenant, query, { limit: query.limit + 1, prefix, columns: RANKED }),
    sql.values,
  );
}
