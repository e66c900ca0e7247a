import type { Queryable } from "../../infra/database/database.ts";
import type { KnowledgeQuery, Known } from "../../workflows/contract/knowledge.ts";
import type { Entry } from "../logic/knowledge/entry.ts";
import { fused } from "../logic/knowledge/relevance.ts";
import { keysOf, type Ranked, select } from "../logic/knowledge/selection.ts";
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
  const searched = fused(byWords, byMeaning);
  const browsed = byPrefix.flat();
  const keys = new Set([...query.cited, ...exact, ...[...searched, ...browsed].map(({ key }) => key)]);
  if (keys.size === 0) return [];
  const entries = await database.query<Entry>(
    `select ${ENTRY} from knowledge where tenant = $1 and key = any($2) and process in ('', $3) and not retired`,
    [tenant, [...keys], query.process],
  );
  return select(query, { searched, browsed, entries });
}

function browse(database: Queryable, tenant: string, query: KnowledgeQuery, prefix: string): Promise<Ranked[]> {
  const sql = new Conditions();
  return database.query<Ranked>(
    mostTrusted(sql, tenant, query, { limit: query.limit, prefix, columns: RANKED }),
    sql.values,
  );
}
