/** What a send-back reads of an instance's past. */

import type { Stores } from "../../infra/stores.ts";
import type { InstanceEvent } from "../../workflows/contract/events.ts";
import { paths } from "../../workflows/contract/files.ts";
import { type Link, linkOf } from "../../workflows/engine/core/journal.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { FileSystem, type PackCache } from "../files/file-system.ts";
import { parseBytes } from "../files/value-store.ts";
import type { Archive, VisitRow } from "../logic/effects/restore.ts";
import { type Ended, RECALLED_VISITS } from "../logic/prompt/past.ts";
import { IS_LIVE } from "./rows.ts";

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
