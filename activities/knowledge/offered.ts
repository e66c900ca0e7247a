/** SQL for the entries that a look-up may give. */

import { type KnowledgeQuery, VISIBILITIES } from "../../workflows/contract/knowledge.ts";
import { leastHundredths } from "../logic/knowledge/selection.ts";
import type { Conditions } from "../sql/conditions.ts";

/** As a range, whose size the planner can estimate. */
export function keyStartsWith(sql: Conditions, prefix: string): string {
  return `key between ${sql.bind(prefix)} and ${sql.bind(`${prefix}\u{10ffff}\u{10ffff}`)}`;
}

/** The same test as `isFoundUnnamed`. */
function foundUnnamed({ query, unasked }: KnowledgeQuery): string {
  return query === undefined || unasked ? "not keyed" : "(not keyed or visibility = 'public')";
}

/** The same test as `isOffered`, for an entry whose key the query does not name. */
export function offered(sql: Conditions, tenant: string, query: KnowledgeQuery): string {
  return `knowledge.tenant = ${sql.bind(tenant)} and not retired and process in ('', ${sql.bind(query.process)})
    and node = any(${sql.bind(["", ...query.nodes])}) and hundredths >= ${sql.bind(leastHundredths(query))}
    and ${foundUnnamed(query)}
    ${query.publicOnly ? "and visibility = 'public'" : ""}`;
}

/** Selects the most trusted offered entries of each place and visibility, which one index holds in that order. */
export function mostTrusted(
  sql: Conditions,
  tenant: string,
  query: KnowledgeQuery,
  { limit, prefix = "", columns }: { limit: number; prefix?: string; columns: string },
): string {
  const processes = sql.bind(["", query.process, ...query.nodes.map(() => query.process)]);
  const nodes = sql.bind(["", "", ...query.nodes]);
  const [least, most] = [sql.bind(leastHundredths(query)), sql.bind(limit)];
  const ofPlace = `select ${columns} from knowledge where tenant = ${sql.bind(tenant)} and not retired
    and process = of_process and node = of_node and visibility = of_visibility`;
  // The index has keys in order only within one confidence. Without a seek for each, a rare prefix would read all of it.
  const best =
    prefix === ""
      ? `${ofPlace} and ${foundUnnamed(query)} and hundredths >= ${least} order by hundredths desc, key`
      : `select entry.* from generate_series(100, ${least}::integer, -1) with ordinality as level (of_hundredths, rank),
           lateral (${ofPlace} and hundredths = of_hundredths and ${keyStartsWith(sql, prefix)} order by key limit ${most}) as entry
         order by rank, key`;
  return `select found.* from unnest(${processes}::text[], ${nodes}::text[]) as place (of_process, of_node),
    unnest(${sql.bind(query.publicOnly ? ["public"] : VISIBILITIES)}::text[]) as of_visibility,
    lateral (${best} limit ${most}) as found`;
}
