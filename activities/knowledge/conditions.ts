/** Pieces of the statements that find entries. */
import type { SqlValue } from "../../infra/database/database.ts";
import { type KnowledgeQuery, VISIBILITIES } from "../../workflows/contract/knowledge.ts";
import { leastHundredths } from "../../workflows/knowledge/selection.ts";
import { ENTRY } from "./rows.ts";

/** The parameters of a statement that is put together from parts. */
export class Parameters {
  readonly values: SqlValue[] = [];

  /** Gives the value's placeholder. */
  add(value: SqlValue): string {
    return `$${this.values.push(value)}`;
  }
}

/** As a range, whose size the planner can estimate. */
export function keyStartsWith(parameters: Parameters, prefix: string): string {
  return `key between ${parameters.add(prefix)} and ${parameters.add(`${prefix}\u{10ffff}\u{10ffff}`)}`;
}

/** The same test as `isOffered`. */
export function offered(parameters: Parameters, tenant: string, query: KnowledgeQuery): string {
  return `knowledge.tenant = ${parameters.add(tenant)} and not retired and process in ('', ${parameters.add(query.process)})
    and node = any(${parameters.add(["", ...query.nodes])}) and hundredths >= ${parameters.add(leastHundredths(query))}
    ${query.publicOnly ? "and visibility = 'public'" : ""}`;
}

/** Selects the most trusted offered entries of each place and visibility, which one index holds in that order. */
export function mostTrusted(
  parameters: Parameters,
  tenant: string,
  query: KnowledgeQuery,
  { limit, where = "true", columns = ENTRY }: { limit: number; where?: string; columns?: string },
): string {
  const processes = parameters.add(["", query.process, ...query.nodes.map(() => query.process)]);
  const nodes = parameters.add(["", "", ...query.nodes]);
  return `select found.* from unnest(${processes}::text[], ${nodes}::text[]) as place (of_process, of_node),
    unnest(${parameters.add(query.publicOnly ? ["public"] : VISIBILITIES)}::text[]) as of_visibility,
    lateral (
      select ${columns} from knowledge
      where tenant = ${parameters.add(tenant)} and not retired and process = of_process and node = of_node
        and visibility = of_visibility and hundredths >= ${parameters.add(leastHundredths(query))} and ${where}
      order by hundredths desc, key limit ${parameters.add(limit)}
    ) as found`;
}
