/** What a send-back reads of an instance's past. */

import type { Stores } from "../../infra/stores.ts";
import type { InstanceEvent } from "../../workflows/contract/events.ts";
import { paths } from "../../workflows/contract/files.ts";
import type { ReplyTo } from "../../workflows/engine/core/effects.ts";
import { type Call, type Link, linkOf } from "../../workflows/engine/core/journal.ts";
import type { Identity, Span } from "../../workflows/engine/core/state.ts";
import { FileSystem, type PackCache } from "../files/file-system.ts";
import { parseBytes } from "../files/value-store.ts";
import { type Archive, CALLS_PER_PAGE, pageOfCalls, type VisitRow } from "../logic/effects/restore.ts";
import { type Ended, RECALLED_VISITS } from "../logic/prompt/past.ts";
import { IS_LIVE, inSpan } from "./rows.ts";

const VISIT = `select visit, node, mark as checkpoint, ${IS_LIVE} as live, left_at as "leftAt" from visits where uid = $1`;

/** `which` picks from the live visits of the branch `$2`. */
function liveVisits(which: string): string {
  return `${VISIT} and visit = any(array(select visit from live_visits where uid = $1 and branch = $2 and ${which})) order by visit desc`;
}

export function archiveOf(stores: Stores, instance: Identity): Archive {
  const { database } = stores;
  const { uid, id } = instance;
  const files = new FileSystem(stores, instance);
  const packs: PackCache = new Map();
  return {
    visit: async (visit) => (await database.query<VisitRow>(`${VISIT} and visit = $2`, [uid, visit]))[0],
    nextVisit: async (branch, visit) =>
      (await database.query<VisitRow>(liveVisits("visit > $3 order by visit limit 1"), [uid, branch, visit]))[0],
    earlierVisits: (branch, visit, most) =>
      database.query(liveVisits("visit < $3 order by visit desc limit $4"), [uid, branch, visit, most]),
    snapshotLink: async (snapshot) => parseBytes((await files.read(paths.snapshot(id, snapshot), packs)).bytes),
    async eventLink(snapshot) {
      const [row] = await database.query<InstanceEvent & { link: Link | null }>(
        "select type, node, data, link from events where uid = $1 and seq >= $2 and core_seq = $2 order by seq desc limit 1",
        [uid, snapshot],
      );
      return row?.link ? linkOf({ event: row, link: row.link }) : undefined;
    },
  };
}

/** The visits before `visit` that have ended, oldest first. */
export async function endedVisits({ database }: Stores, { uid }: Identity, visit: number): Promise<Ended[]> {
  const rows = await database.query<Ended["event"] & Omit<Ended, "event">>(
    `select * from (
       select distinct on (visit) seq, visit, events.node, data, link, branch, ${IS_LIVE} as live
       from events join visits using (uid, visit)
       where uid = $1 and visit between $2::integer - $3 and $2 - 1 and type in ('node.completed', 'node.failed') and link is not null
       order by visit, seq desc
     ) as latest order by seq`,
    [uid, visit, RECALLED_VISITS],
  );
  return rows.map(({ link, branch, live, ...event }) => ({ event, link, branch, live }));
}

/** The instance's own calls within the spans, and all those of the children that it called there and their descendants. */
export async function callsToCompensate(
  { database }: Stores,
  { uid }: Identity,
  spans: Span[],
): Promise<ReplyTo<"calls">> {
  const isWithin = `exists (select from unnest($2::text[], $3::integer[], $4::integer[]) as span (name, first, last) where ${inSpan("name", "first", "last")})`;
  const rows = await database.query<
    { body: Call; uid: string; id: string | null } & Pick<Call, "node" | "visit" | "branch">
  >(
    `select body, number, uid, null as id, null as node, visit, branch from calls where uid = $1 and not compensated and ${isWithin}
     union all
     select body, calls.number, calls.uid, instances.id, child.node, child.visit, child.branch
     from (select * from children where uid = $1 and ${isWithin}) as child
     join instances on instances.uid = child_uid or (ancestors <> '{}' and ancestors @> array[child_uid])
     join calls on calls.uid = instances.uid and not compensated
     order by number desc limit $5`,
    [
      uid,
      spans.map(({ branch }) => branch),
      spans.map(({ from }) => from),
      spans.map(({ to }) => to ?? null),
      CALLS_PER_PAGE + 1,
    ],
  );
  return pageOfCalls(
    rows.map(({ body, uid: by, id, node, visit, branch }) =>
      id === null ? body : { ...body, node, visit, branch, by: { uid: by, id, node: body.node } },
    ),
  );
}
