/** The visits before a model's own, from PostgreSQL. */
import { setTimeout as delay } from "node:timers/promises";
import { Context } from "@temporalio/activity";
import type { Database, SqlValue } from "../../infra/database/database.ts";
import type { Checkpoint } from "../../workflows/engine/core/journal.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import type { WantedOutput } from "../logic/prompt/earlier-outputs.ts";
import type { Completion, PastVisits } from "../logic/prompt/past.ts";
import { untilAvailable } from "../runtime.ts";

/** Of a process with more nodes than this, the outputs of those that ran last are read. */
const MOST_NODES = 200;
const POLL_MS = 100;

type Latest = { node: string; visit: number; visits: number };

export function visitsBefore(database: Database, { uid }: Identity, visit: number): PastVisits {
  const query = <Row>(sql: string, ...values: SqlValue[]): Promise<Row[]> =>
    untilAvailable(() => database.query<Row>(sql, [uid, visit, ...values]));

  /** Records are stored in order, up to a second after they are made. So none is missing once the asker's own are in. */
  async function latestLive(wanted: WantedOutput[], upTo: number): Promise<Latest[]> {
    for (let isAllStored = false; ; ) {
      const rows = await query<Latest>(
        `select node, max(visit) as visit, count(*)::integer as visits from visits join live_visits using (uid, visit)
         where uid = $1 and visit < $2 and visit <= $4 and node = any($3) group by node order by 2 desc`,
        wanted.map(({ node }) => node),
        upTo,
      );
      const found = new Map(rows.map((row) => [row.node, row]));
      const isStored = ({ node, leastVisit, leastVisits }: WantedOutput): boolean =>
        (found.get(node)?.visit ?? 0) >= leastVisit && (found.get(node)?.visits ?? 0) >= leastVisits;
      if (isAllStored || wanted.every(isStored)) return rows.slice(0, MOST_NODES);
      const started = await query("select seq from events where uid = $1 and visit >= $2 order by seq desc limit 1");
      isAllStored = started.length > 0;
      if (!isAllStored) await delay(POLL_MS, undefined, { signal: Context.current().cancellationSignal });
    }
  }

  return {
    async entered(node, most) {
      const rows = await query<{ visit: number; checkpoint: Checkpoint }>(
        "select visit, mark as checkpoint from visits where uid = $1 and visit < $2 and node = $3 order by visit desc limit $4",
        node,
        most,
      );
      return rows.map((row) => ({ visit: row.visit, working: row.checkpoint.working.data }));
    },
    completed: (node, most) =>
      query<Completion>(
        `select node, visit, data from events where uid = $1 and visit < $2 and node = $3 and type = 'node.completed'
         order by seq desc limit $4`,
        node,
        most,
      ),
    async sinceLatestLive(wanted, upTo) {
      const latest = await latestLive(wanted, upTo);
      if (latest.length === 0) return [];
      return query<Completion>(
        `select node, visit, data from (
           select distinct on (visit) node, visit, data from events
           join unnest($3::text[], $4::integer[]) as latest (node, first) using (node)
           where uid = $1 and visit >= first and visit < $2 and type = 'node.completed' order by visit, seq desc
         ) as completed order by visit`,
        latest.map(({ node }) => node),
        latest.map((row) => row.visit),
      );
    },
  };
}
