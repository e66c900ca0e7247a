import { IS_LIVE } from "../../../activities/records/rows.ts";
import { type Paging, pageOf } from "../../../activities/sql/paging.ts";
import type { Database } from "../../../infra/database/database.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { EventData } from "../../../workflows/contract/events.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import type { Page } from "../../../workflows/contract/records.ts";
import { labelOf } from "../../../workflows/engine/core/branches.ts";
import type { VisitView } from "./shapes.ts";

/** Oldest first. */
export async function listVisits(
  database: Database,
  uid: string,
  { after = 0, limit }: Paging,
): Promise<Page<VisitView>> {
  const rows = await database.query<VisitView>(
    `select visit, node, branch, ${IS_LIVE} as live, left_at is not null and not ${IS_LIVE} as abandoned from visits
     where uid = $1 and visit > $2::bigint order by visit limit $3`,
    [uid, after, limit + 1],
  );
  return pageOf(rows, limit, "visit", (row) => ({ ...row, branch: labelOf(row.branch) }));
}

export async function inputOf(database: Database, uid: string): Promise<Json> {
  const [started] = await database.query<{ data: EventData<"instance.started"> }>(
    "select data from events where uid = $1 and type = 'instance.started' order by seq limit 1",
    [uid],
  );
  if (!started) throw new StepwellError("NOT_FOUND", "The instance's start is not on record.");
  return started.data.input;
}
