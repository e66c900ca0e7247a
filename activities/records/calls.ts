/** The record of what a tree of instances has done to the world: the table `calls`. */

import type { Queryable } from "../../infra/database/database.ts";
import { fingerprint } from "../../workflows/contract/hash.ts";
import type { ReplyTo, Request, StandingWrites } from "../../workflows/engine/core/effects.ts";
import type { Call, CallScope, JournalRecord } from "../../workflows/engine/core/journal.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { FAILED, FAILED_VISIT } from "../../workflows/engine/core/undo.ts";
import { STANDING_GROUPS } from "../logic/effects/calls.ts";
import { CALLS_PER_PAGE, pageOfCalls } from "../logic/effects/restore.ts";
import { json, storable } from "../sql/columns.ts";
import { isUnder } from "../sql/trees.ts";
import { inSpan, type Place } from "./rows.ts";

const IS_DUE = `not compensated and (left_as is null or starts_with(left_as, '${FAILED}'))`;
const IS_OF_FAILED_VISIT = `starts_with(left_as, '${FAILED_VISIT}')`;

export async function writeCalls(tx: Queryable, { uid, tenant }: Place, records: JournalRecord[]): Promise<void> {
  for (const { call, olderCalls = [], compensated, left, failed, strands, moves, child, event } of records) {
    if (compensated)
      await tx.query("update calls set compensated = true where uid = $1 and key = $2", [
        compensated.by?.uid ?? uid,
        compensated.key,
      ]);
    if (left)
      await tx.query("update calls set left_as = $3 where uid = $1 and key = $2", [
        left.by?.uid ?? uid,
        left.key,
        left.label,
      ]);
    if (failed) {
      await tx.query(
        `update calls set left_as = $3 where ${IS_DUE} and (uid = $1 and visit = $2 or uid in (
           select instances.uid from children join instances on ${isUnder("child_uid")} where children.uid = $1 and visit = $2
         ))`,
        [uid, failed.visit, failed.label],
      );
    }
    if (strands) {
      await tx.query(
        `update calls set stranded = true from children join instances on ${isUnder("child_uid")}
         where children.uid = $1 and children.id = $2 and calls.uid = instances.uid`,
        [uid, strands],
      );
    }
    if (moves) {
      const values = [uid, moves.from, moves.visit, moves.branch];
      for (const table of ["calls", "children"])
        await tx.query(`update ${table} set visit = $3, branch = $4 where uid = $1 and visit = $2`, values);
    }
    for (const one of call ? [...olderCalls, call] : olderCalls) {
      await tx.query(
        `insert into calls (uid, tenant, key, visit, branch, body, irreversible, tool, node, digest)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
         on conflict (uid, key) do update set number = default, visit = $4, branch = $5, body = $6, irreversible = $7,
           tool = $8, node = $9, digest = $10, compensated = false, left_as = null, stranded = false`,
        [
          uid,
          tenant,
          one.key,
          one.visit,
          one.branch,
          json(one),
          one.irreversible ?? false,
          one.tool,
          one.node,
          fingerprint(one.args),
        ],
      );
    }
    if (child) {
      await tx.query(
        `insert into children (uid, tenant, id, node, visit, branch, label, start, caller)
         values ($1, $2, $3, $4, $5, $6, $7, $8, $9) on conflict (id) do update set visit = $5, branch = $6, caller = $9`,
        [
          ...[uid, tenant, child.id, event.node ?? "", child.visit, child.branch],
          ...[child.label && storable(child.label), json(child.start), event.visit ?? null],
        ],
      );
    }
  }
}

type Row = { body: Call; uid: string; id: string };

function madeBy({ body, uid, id }: Row, asker: string): Call {
  return uid === asker ? body : { ...body, by: { uid, id, node: body.node } };
}

/** The instance's own writes in the scope, and all those of the children that it called there and their descendants. */
export async function callsIn(
  database: Queryable,
  asker: Identity,
  { spans, child, of, except }: CallScope,
  { spared, isForEngine1 }: { spared: number[]; isForEngine1: boolean },
): Promise<ReplyTo<"calls">> {
  const isWithin = `exists (select from unnest($2::text[], $3::integer[], $4::integer[]) as span (name, first, last) where ${inSpan("name", "first", "last")})
    and visit <> all($6::integer[])`;
  const isDue = `${IS_DUE} and coalesce(left_as <> $9, true) and not (irreversible and $8)`;
  const rows = await database.query<Row & Pick<Call, "visit" | "branch"> & { node: string | null }>(
    `select body, number, uid, (select id from instances where uid = $1) as id, null as node, visit, branch from calls
     where uid = $1 and $7::text is null and ${isDue} and ${isWithin} and split_part(key, ':', 1)::integer <> all($6)
     union all
     select body, calls.number, calls.uid, instances.id, child.node, child.visit, child.branch
     from (
       select * from children where uid = $1 and id = coalesce($7, id) and ${isWithin} and coalesce(caller, visit) <> all($6)
     ) as child
     join instances on ${isUnder("child_uid")}
     join calls on calls.uid = instances.uid and ${isDue.replace("irreversible", "calls.irreversible")}
     order by number desc limit $5`,
    [
      of ?? asker.uid,
      spans.map(({ branch }) => branch),
      spans.map(({ from }) => from),
      spans.map(({ to }) => to ?? null),
      CALLS_PER_PAGE + 1,
      spared,
      child ?? null,
      isForEngine1,
      except ?? null,
    ],
  );
  return pageOfCalls(
    rows.map((row) => ({
      ...madeBy(row, asker.uid),
      node: row.node ?? row.body.node,
      visit: row.visit,
      branch: row.branch,
    })),
  );
}

export async function findLeftCall(
  database: Queryable,
  asker: Identity,
  { labels, tool, digest }: Request<"leftCall">,
): Promise<{ call: Call; label: string } | undefined> {
  const [row] = await database.query<Row & { label: string }>(
    `select body, uid, id, left_as as label from calls join instances using (uid)
     where left_as = any($1) and calls.tenant = $2 and tool = $3 and not compensated
       and (digest = $4 or not ${IS_OF_FAILED_VISIT})
     order by digest = $4 desc, calls.number desc limit 1`,
    [labels, asker.tenant, tool, digest],
  );
  return row && { call: madeBy(row, asker.uid), label: row.label };
}

export async function standingWrites(
  database: Queryable,
  asker: Identity,
  { all, of = asker.uid }: Request<"standing">,
): Promise<StandingWrites[]> {
  // A row from release 0.1.0 has its tool and its node only in its body, and so is a group of its own.
  const rows = await database.query<Row & { count: number }>(
    `select body, uid, id, count from (
       select uid, min(calls.key) as key, count(*)::integer as count, min(calls.number) as first from calls join instances using (uid)
       where ${isUnder("$1")} and not compensated and ($2 or stranded or left_as is not null)
       group by uid, coalesce(tool, calls.key), node order by first limit $3
     ) as groups join calls using (uid, key) join instances using (uid) order by first`,
    [of, all, STANDING_GROUPS],
  );
  return rows.map(({ body: { tool, node }, uid, id, count }) => ({
    tool,
    node,
    count,
    ...(uid !== asker.uid && { instance: id }),
  }));
}

/** A write on record, and whether it still stands. */
export async function recordedCall(
  database: Queryable,
  uid: string,
  key: string,
): Promise<{ body: Call; compensated: boolean } | undefined> {
  return (
    await database.query<{ body: Call; compensated: boolean }>(
      "select body, compensated from calls where uid = $1 and key = $2",
      [uid, key],
    )
  )[0];
}
