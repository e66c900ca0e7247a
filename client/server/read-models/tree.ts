import type { Queryable } from "../../../infra/database/database.ts";
import type { Spent, TreeRow } from "../../../workflows/contract/tree.ts";
import { readItems } from "./tree-items.ts";

const MOST_ROWS = 10_000;

/** An instance and its descendants, each after its parent. Of a larger tree, the 10,000 nearest the top. */
export async function readTree(database: Queryable, uid: string): Promise<TreeRow[]> {
  const rows = await database.query<Omit<TreeRow, "usage" | "items"> & Spent & { uid: string }>(
    `select one.uid, one.id, parent.id as parent, children.node, label, one.process, one.status, one.nodes, one.progress,
       coalesce(calls, 0) as calls, coalesce(input_tokens, 0) as "inputTokens",
       coalesce(output_tokens, 0) as "outputTokens", coalesce(cost, 0)::float8 as cost
     from instances one
     left join children on children.id = one.id and child_uid = one.uid
     left join instances parent on parent.uid = children.uid and one.uid <> $1
     left join spending on spending.tenant = one.tenant and scope = one.uid
     where one.uid = $1 or (one.ancestors <> '{}' and one.ancestors @> array[$1])
     order by cardinality(one.ancestors), one.number limit $2`,
    [uid, MOST_ROWS],
  );
  const items = await readItems(database, rows);
  return rows.map(({ uid: own, calls, inputTokens, outputTokens, cost, ...row }) => ({
    ...row,
    usage: { calls, inputTokens, outputTokens, cost },
    items: items.get(own) ?? [],
  }));
}
