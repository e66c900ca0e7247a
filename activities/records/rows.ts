/**
 * The rows that a batch of records adds. Each table takes one statement however long the batch, or one for each rare
 * record.
 */

import type { Queryable } from "../../infra/database/database.ts";
import { hasValueRef, instanceFolder } from "../../workflows/contract/files.ts";
import type { JournalRecord } from "../../workflows/engine/core/journal.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { taskWords } from "../search/write.ts";
import { json } from "../sql/columns.ts";

export interface Place {
  uid: string;
  tenant: string;
  epoch: number;
  /** The number that users will see on the batch's first event. */
  firstSeq: number;
}

/** SQL for: the row's `branch` and `visit` lie in the span given by three other expressions. */
export function inSpan(branch: string, from: string, to: string): string {
  return `(${branch} = '' or branch = ${branch} or starts_with(branch, ${branch} || '/')) and visit >= ${from} and visit <= coalesce(${to}, visit)`;
}

/** SQL for: the row of `visits` is on the live path. */
export const IS_LIVE =
  "exists (select from live_visits as path where path.uid = visits.uid and path.visit = visits.visit)";

export async function writeEvents(
  tx: Queryable,
  { uid, tenant, epoch, firstSeq }: Place,
  records: JournalRecord[],
): Promise<void> {
  const events = records.map(({ event }) => event);
  await tx.query(
    `insert into events (uid, tenant, epoch, core_seq, type, time, node, visit, actor, command_id, data, link, seq)
     select $1, $2, $3, core_seq, type, time::timestamptz, node, visit, actor, command_id, data::json, link::json, $4::bigint + rank - 1
     from unnest($5::bigint[], $6::text[], $7::text[], $8::text[], $9::integer[], $10::text[], $11::text[], $12::text[], $13::text[])
       with ordinality as batch (core_seq, type, time, node, visit, actor, command_id, data, link, rank)`,
    [
      ...[uid, tenant, epoch, firstSeq],
      events.map(({ seq }) => seq),
      events.map(({ type }) => type),
      events.map(({ time }) => time),
      events.map(({ node }) => node ?? null),
      events.map(({ visit }) => visit ?? null),
      events.map(({ actor }) => actor ?? null),
      events.map(({ type, data }) =>
        type === "command.accepted" || type === "command.refused" ? (data.commandId ?? null) : null,
      ),
      events.map(({ data }) => json(data)),
      records.map(({ link }) => json(link)),
    ],
  );
}

export async function writeVisits(tx: Queryable, { uid, tenant }: Place, records: JournalRecord[]): Promise<void> {
  // A visit gets a second checkpoint once it has its knowledge. The column `mark` holds the latest.
  const entered = [
    ...new Map(records.filter(({ checkpoint }) => checkpoint).map((record) => [record.event.visit, record])).values(),
  ];
  if (entered.length > 0) {
    await tx.query(
      // After a reset, a visit's number may be one that another run has used.
      `with stale as (delete from live_visits where uid = $1 and visit = any($3::integer[]))
       insert into visits (uid, tenant, visit, node, branch, mark, entered_at)
       select $1, $2, visit, node, branch, mark::json, seq
       from unnest($3::integer[], $4::text[], $5::text[], $6::text[], $7::bigint[]) as batch (visit, node, branch, mark, seq)
       on conflict (uid, visit) do update set node = excluded.node, branch = excluded.branch, mark = excluded.mark,
         entered_at = excluded.entered_at, left_at = null`,
      [
        ...[uid, tenant],
        entered.map(({ event }) => event.visit ?? null),
        entered.map(({ event }) => event.node ?? null),
        entered.map(({ checkpoint }) => checkpoint?.branch ?? null),
        entered.map(({ checkpoint }) => json(checkpoint)),
        entered.map(({ event }) => event.seq),
      ],
    );
  }
  const left = records.filter(({ onPath }) => onPath).map(({ event }) => event);
  if (left.length > 0) {
    await tx.query(
      `with ended as (
         update visits set left_at = batch.seq from unnest($2::integer[], $3::bigint[]) as batch (visit, seq)
         where uid = $1 and visits.visit = any($2::integer[]) and visits.visit = batch.visit
         returning uid, tenant, visits.visit, branch, entered_at
       ) insert into live_visits select * from ended on conflict do nothing`,
      [uid, left.map(({ visit }) => visit ?? null), left.map(({ seq }) => seq)],
    );
  }
  for (const { event, abandons = [] } of records) {
    for (const { branch, from, to = null } of abandons) {
      await tx.query(
        `delete from live_visits where uid = $1 and entered_at < $2 and ${inSpan("$3::text", "$4", "$5")}`,
        [uid, event.seq, branch, from, to],
      );
    }
  }
}

/** After a reset, takes what the abandoned run did from `seq` on off the live path, with its lessons. */
export async function abandonFrom(tx: Queryable, { uid, id }: Identity, seq: number): Promise<void> {
  await tx.query(
    `with gone as (select visit from visits where uid = $1 and left_at >= $2),
       dead as (delete from live_visits where uid = $1 and visit in (select visit from gone))
     delete from files using gone where uid = $1 and path in ($3::text || 'process/' || visit, $3 || 'activity/' || visit)`,
    [uid, seq, `${instanceFolder(id)}knowledge/`],
  );
}

export async function writeTasks(tx: Queryable, { uid, tenant }: Place, records: JournalRecord[]): Promise<void> {
  for (const { event, tasks = [] } of records) {
    for (const { id, kind, node, visit, state, assignees, exclude, decisions, details, reply } of tasks) {
      await tx.query(
        `insert into tasks (uid, tenant, id, kind, node, visit, state, assignees, excluded, decisions, details, reply, opened_at, closed_at, words)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15::tsvector)
         on conflict (uid, id) do update set node = $5, state = $7, assignees = $8, excluded = $9, details = $11, reply = $12, closed_at = $14, words = excluded.words`,
        [
          uid,
          tenant,
          id,
          kind,
          node,
          visit,
          state,
          assignees,
          exclude,
          json(decisions),
          json(details),
          json(reply),
          event.time,
          state === "open" ? null : event.time,
          // An answer that lies in files is left to `catchUp`.
          hasValueRef(reply) ? null : taskWords(details.title, reply),
        ],
      );
    }
  }
}

export async function withdrawOpenTasks(tx: Queryable, uid: string): Promise<void> {
  await tx.query("update tasks set state = 'withdrawn', closed_at = now() where uid = $1 and state = 'open'", [uid]);
}
