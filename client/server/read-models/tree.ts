import type { Queryable } from "../../../infra/database/database.ts";
import type { TreeRow } from "../../../workflows/contract/tree.ts";
import { chargesOf, totalOf } from "./charges.ts";
import { HAS_INCIDENT } from "./instance-search.ts";
import { readItems } from "./tree-items.ts";

const MOST_ROWS = 10_000;

/** An instance and its descendants, each after its parent. Of a larger tree, the 10,000 nearest the top. */
export async function readTree(database: Queryable, uid: string): Promise<TreeRow[]> {
  const rows = await database.query<Omit<TreeRow, "usage" | "items" | "incident"> & { uid: string; isStuck: boolean }>(
    `select one.uid, one.id, parent.id as parent, children.node, label, one.process, one.status, one.nodes, one.progress,
       one.uid in (${HAS_INCIDENT}) as "isStuck"
     from instances one
     left join children on children.id = one.id and child_uid = one.uid
     left join instances parent on parent.uid = children.uid and one.uid <> $1
     where one.uid = $1 or (one.ancestors <> '{}' and one.ancestors @> array[$1])
     order by cardinality(one.ancestors), one.number limit $2`,
    [uid, MOST_ROWS],
  );
  const uids = rows.map((row) => row.uid);
  const [items, charges] = await Promise.all([readItems(database, rows), chargesOf(database, uids)]);
  return rows.map(({ uid: own, isStuck, ...row }) => ({
    ...row,
    ...(isStuck && { incident: true as const }),
    usage: charges.get(own) ?? totalOf([]),
    items: items.get(own) ?? [],
  }));
}
