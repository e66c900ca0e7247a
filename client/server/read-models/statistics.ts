/** How a process has fared lately, as a whole and node by node. */
import type { Database } from "../../../infra/database/database.ts";
import type { EventData } from "../../../workflows/contract/events.ts";
import type { Charges } from "../../../workflows/contract/tree.ts";
import { chargesByNode, chargesOf, totalOf } from "./charges.ts";
import type { NodeFigures, Statistics } from "./shapes.ts";

const LATEST_INSTANCES = 1000;
const MOST_SEND_BACKS = 20_000;

function medianMs(from: string, to: string): string {
  return `percentile_cont(0.5) within group (order by extract(epoch from ${to} - ${from})::float8 * 1000)`;
}

function costOf(charges: Charges | undefined): Pick<Statistics, "cost" | "estimatedCost"> {
  return { cost: charges?.cost ?? 0, estimatedCost: charges?.estimated?.cost ?? 0 };
}

export async function statisticsOf(
  database: Database,
  { tenant, process, version }: { tenant: string; process: string; version: number | undefined },
): Promise<Statistics> {
  const latest = await database.query<{ uid: string }>(
    `select uid from instances where tenant = $1 and process = $2 and ($3::integer is null or version = $3)
     order by number desc limit $4`,
    [tenant, process, version ?? null, LATEST_INSTANCES],
  );
  const uids = latest.map(({ uid }) => uid);
  const [[whole], visited, charges, byNode, sendBacks] = await Promise.all([
    database.query<Pick<Statistics, "ended" | "completed" | "medianMs">>(
      `select count(closed_at) as ended, count(*) filter (where starts_with(status, 'completed')) as completed,
         ${medianMs("started_at", "closed_at")} filter (where starts_with(status, 'completed')) as "medianMs"
       from instances where uid = any($1::text[])`,
      [uids],
    ),
    // An `end` at which the instance failed has not completed.
    database.query<Pick<NodeFigures, "node" | "visits" | "open" | "completed" | "medianMs">>(
      `select node, count(*) as visits, count(*) filter (where not has_left and closed_at is null) as open,
         count(done) filter (where not (is_end and status = 'failed')) as completed,
         ${medianMs("began", "done")} as "medianMs" from (
         select uid, node, min(time) as began, max(time) filter (where type = 'node.completed') as done,
           bool_or(type <> 'node.started') as has_left,
           bool_or(type = 'node.started' and data::text like '%"type":"end"%') as is_end from events
         where uid = any($1::text[]) and type in ('node.started', 'node.completed', 'node.failed', 'node.cancelled')
         group by uid, visit, node
       ) as visit join instances using (uid) group by node order by node`,
      [uids],
    ),
    chargesOf(database, uids),
    chargesByNode(database, uids),
    // The target is in the event's data, which SQL must not look into.
    database.query<{ node: string | null; data: EventData<"routed.back"> }>(
      "select node, data from events where uid = any($1::text[]) and type = 'routed.back' limit $2",
      [uids, MOST_SEND_BACKS],
    ),
  ]);

  const nodes = new Map(
    visited.map((row) => [row.node, { ...row, ...costOf(byNode.get(row.node)), sentBackFrom: 0, sentBackTo: 0 }]),
  );
  const add = (node: string | null, figure: "sentBackFrom" | "sentBackTo"): void => {
    const figures = nodes.get(node ?? "");
    if (figures) figures[figure]++;
  };
  for (const { node, data } of sendBacks) {
    add(node, "sentBackFrom");
    add(data.to, "sentBackTo");
  }
  return {
    instances: uids.length,
    ended: whole?.ended ?? 0,
    completed: whole?.completed ?? 0,
    medianMs: whole?.medianMs ?? null,
    ...costOf(totalOf([...charges.values()])),
    sendBacks: sendBacks.length,
    nodes: [...nodes.values()],
  };
}
