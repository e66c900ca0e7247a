/** The items of a tree's `forEach` nodes, put together from their events. */
import type { Queryable } from "../../../infra/database/database.ts";
import type { Failure } from "../../../workflows/contract/errors.ts";
import type { EventData, EventType } from "../../../workflows/contract/events.ts";
import { isClosed } from "../../../workflows/contract/instance.ts";
import type { Spent, TreeItem, TreeRow } from "../../../workflows/contract/tree.ts";
import { AMOUNTS, totalOf } from "./charges.ts";

const MOST_ITEMS = 10_000;

type Owner = Pick<TreeRow, "status" | "nodes"> & { uid: string };

interface Stored extends Spent {
  uid: string;
  node: string;
  visit: number;
  started: EventData<"item.started">;
  lastType: Extract<EventType, `item.${string}`>;
  last: { error?: Failure };
  /** The latest visit of its node. */
  current: number;
  isWaiting: boolean;
  hadIncident: boolean;
  estimated: Spent | null;
}

// An event's data may hold NUL, so SQL looks only at its text, in which a quote inside a string is escaped.
const ITEMS = `
  with items as (
    select uid, node, visit, (array_agg(data order by seq))[1] as started,
      (array_agg(type order by seq desc))[1] as "lastType", (array_agg(data order by seq desc))[1] as last
    from events where uid = any($1) and type like 'item.%'
    group by uid, node, visit having bool_or(type = 'item.failed' or data::text like '%"label":%')
  ), latest as (select uid, node, max(visit) as current from visits where uid = any($1) group by uid, node),
  asked as (
    select uid, visit, bool_or(state = 'open') as open, bool_or(kind = 'incident') as incident
    from tasks where uid = any($1) group by uid, visit
  )
  select page.*, spent.* from (
    select items.*, current, coalesce(open, false) as "isWaiting", coalesce(incident, false) as "hadIncident"
    from items left join latest using (uid, node) left join asked using (uid, visit)
    left join (select distinct uid, node, true as calls from children where uid = any($1)) callers using (uid, node)
    where callers.calls is null or "lastType" = 'item.failed' and not exists
      (select from children where children.uid = items.uid and children.visit = items.visit)
    order by array_position($1, uid), visit limit $2
  ) page, lateral (
    select count(*) as calls, ${AMOUNTS}, (
      select row_to_json(cut_off) from (
        select count(*) as calls, ${AMOUNTS} from model_calls
        where uid = page.uid and visit = page.visit and state = 'estimated' having count(*) > 0
      ) cut_off
    ) as estimated
    from model_calls where uid = page.uid and visit = page.visit and state in ('settled', 'estimated')
  ) spent order by visit`;

/** By the uid of their instance. Of more than 10,000, those of the first owners. */
export async function readItems(database: Queryable, owners: Owner[]): Promise<Map<string, TreeItem[]>> {
  const stored = await database.query<Stored>(ITEMS, [owners.map(({ uid }) => uid), MOST_ITEMS]);
  const byOwner = new Map(owners.map(({ uid }): [string, Stored[]] => [uid, []]));
  for (const one of stored) byOwner.get(one.uid)?.push(one);
  return new Map(owners.map((owner) => [owner.uid, itemsOf(owner, byOwner.get(owner.uid) ?? [])]));
}

/** An item that a later visit runs again takes the place of its earlier self. One that is kept has no new events. */
function itemsOf(owner: Owner, stored: Stored[]): TreeItem[] {
  const items = new Map<string, TreeItem>();
  const namesakes = new Map<string, number>();
  for (const one of stored) {
    const { node, visit, started, calls, inputTokens, outputTokens, cost, estimated } = one;
    const { of, index, label = null } = started;
    if (label === null && (of !== one.current || one.lastType !== "item.failed")) continue;
    const inVisit = JSON.stringify([of, label]);
    namesakes.set(inVisit, (namesakes.get(inVisit) ?? 0) + 1);
    const key = JSON.stringify([node, label, namesakes.get(inVisit)]);
    const own = { calls, inputTokens, outputTokens, cost, ...(estimated && { estimated }) };
    const usage = totalOf([items.get(key)?.usage ?? [], own].flat());
    items.set(key, { node, visit, index, label, ...standingOf(owner, one), usage });
  }
  return [...items.values()];
}

function standingOf(owner: Owner, one: Stored): Pick<TreeItem, "status" | "reason"> {
  if (one.lastType === "item.completed") return { status: "completed", reason: null };
  const isLive = !isClosed(owner.status) && owner.nodes.includes(one.node) && one.started.of === one.current;
  const { error } = one.last;
  const isRetried = isLive && one.hadIncident && !one.isWaiting;
  if (error && !isRetried)
    return { status: "blocked", reason: error.code === "BLOCKED" ? error.message : `${error.code}: ${error.message}` };
  if (one.isWaiting) return { status: "blocked", reason: "waits for a person" };
  return isLive ? { status: "in progress", reason: null } : { status: "blocked", reason: "stopped" };
}
