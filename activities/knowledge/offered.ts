/** SQL for the entries that a look-up may give. */

import { type KnowledgeQuery, VISIBILITIES } from "../../workflows/contract/knowledge.ts";
import { leastHundredths } from "../../workflows/knowledge/selection.ts";
import type { Conditions } from "../records/conditions.ts";
import { ENTRY } from "./rows.ts";

/** As a range, whose size the planner can estimate. */
export function keyStartsWith(sql: Conditions, prefix: string): string {
  return `key between ${sql.bind(prefix)} and ${sql.bind(`${prefix}\u{10ffff}\u{10ffff}`)}`;
}

/** The same test as `isOffered`. */
export function offered(sql: Conditions, tenant: string, query: KnowledgeQuery): string {
  return `knowledge.tenant = ${sql.bind(tenant)} and not retired and process in ('', ${sql.bind(query.process)})
    and node = any(${sql.bind(["", ...query.nodes])}) and hundredths >= ${sql.bind(leastHundredths(query))}
    ${query.publicOnly ? "and visibility = 'public'" : ""}`;
}

/** Selects the most trusted offered entries of each place and visibility, which one index holds in that order. */
export function mostTrusted(
  sql: Conditions,
  tenant: string,
  query: KnowledgeQuery,
  { limit, where = "true", columns = ENTRY }: { limit: number; where?: string; columns?: string },
): string {
  const processes = sql.bind(["", query.process, ...query.nodes.map(() => query.process)]);
  const nodes = sql.bind(["", "", ...query.nodes]);
  return `select found.* from unnest(${processes}::text[], ${nodes}::text[]) as place (of_process, of_node),
    unnest(${sql.bind(query.publicOnly ? ["public"] : VISIBILITIES)}::text[]) as of_visibility,
    lateral (
      select ${columns} from knowledge
      where tenant = ${sql.bind(tenant)} and not retired and process = of_process and node = of_node
        and visibility = of_visibility and hundredths >= ${sql.bind(leastHundredths(query))} and ${where}
      order by hundredths desc, key limit ${sql.bind(limit)}
    ) as found`;
}
