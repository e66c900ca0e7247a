/** What a send-back reads of an instance's past. */
import type { Stores } from "../../infra/stores.ts";
import type { InstanceEvent } from "../../workflows/contract/events.ts";
import { paths } from "../../workflows/contract/files.ts";
import type { ReplyTo } from "../../workflows/engine/effects.ts";
import { type Call, type Link, linkOf } from "../../workflows/engine/journal.ts";
import type { Archive, VisitRow } from "../../workflows/engine/remote/restore.ts";
import type { Identity, Span } from "../../workflows/engine/state.ts";
import { FileSystem, type PackCache } from "../files/file-system.ts";
import { parseBytes } from "../files/value-store.ts";
import { inSpan } from "./rows.ts";

const CALLS_PER_PAGE = 20;
const VISIT = 'select visit, node, mark, live, left_at as "leftAt" from visits where uid = $1';

export function archiveOf(stores: Stores, instance: Identity): Archive {
  const { database } = stores;
  const { uid, id } = instance;
  const files = new FileSystem(stores, instance);
  const packs: PackCache = new Map();
  return {
    visit: async (visit) => (await database.query<VisitRow>(`${VISIT} and visit = $2`, [uid, visit]))[0],
    nextVisit: async (branch, visit) =>
      (
        await database.query<VisitRow>(`${VISIT} and live and branch = $2 and visit > $3 order by visit limit 1`, [
          uid,
          branch,
          visit,
        ])
      )[0],
    earlierVisits: (branch, visit, most) =>
      database.query(`${VISIT} and live and branch = $2 and visit < $3 order by visit desc limit $4`, [
        uid,
        branch,
        visit,
        most,
      ]),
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

export async function callsToCompensate(
  { database }: Stores,
  { uid }: Identity,
  spans: Span[],
): Promise<ReplyTo<"calls">> {
  const rows = await database.query<{ body: Call }>(
    `select body from calls where uid = $1 and not compensated and exists (
       select from unnest($2::text[], $3::integer[], $4::integer[]) as span (name, first, last) where ${inSpan("name", "first", "last")}
     ) order by seq desc limit $5`,
    [
      uid,
      spans.map(({ branch }) => branch),
      spans.map(({ from }) => from),
      spans.map(({ to }) => to ?? null),
      CALLS_PER_PAGE + 1,
    ],
  );
  return { calls: rows.slice(0, CALLS_PER_PAGE).map(({ body }) => body), more: rows.length > CALLS_PER_PAGE };
}
