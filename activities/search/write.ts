/** The rows by which instances and closed tasks are found. */
import type { Queryable } from "../../infra/database/database.ts";
import { hasValueRef } from "../../workflows/contract/files.ts";
import type { Json } from "../../workflows/contract/json.ts";
import type { Listing } from "../../workflows/contract/listing.ts";
import type { JournalRecord } from "../../workflows/engine/core/journal.ts";
import { json } from "../sql/columns.ts";
import { comparable } from "./index-values.ts";
import { summaryOf } from "./summary.ts";
import { vectorOf, WEIGHTS } from "./words.ts";

type Owner = { uid: string; tenant: string };

export async function writeListing(tx: Queryable, owner: Owner, records: JournalRecord[]): Promise<void> {
  const events = records.map(({ event }) => event);
  const started = events.find((event) => event.type === "instance.started")?.data;
  const indexed = events.findLast((event) => event.type === "instance.indexed")?.data;
  // The part of an input that lies in files is left to `catchUp`, so that records never wait for it.
  if (started) await writeInputWords(tx, owner.uid, started.input, !hasValueRef(started.input));
  if (started?.key !== undefined || indexed) await writeNames(tx, owner, { key: started?.key, ...indexed });
}

export async function writeInputWords(tx: Queryable, uid: string, input: Json, isWhole: boolean): Promise<void> {
  await tx.query(
    "update instance_words set words = ts_filter(words, '{b,c}') || $2::tsvector, has_input = $3, summary = $4 where uid = $1",
    [uid, vectorOf(input, WEIGHTS.input), isWhole, summaryOf(input)],
  );
}

/** Replaces the title and the index. The key stays once it is set. */
async function writeNames(tx: Queryable, { uid, tenant }: Owner, { key, title, index }: Listing): Promise<void> {
  const [row] = await tx.query<{ key: string | null }>(
    `with stale as (delete from index_values where uid = $1)
     update instances set key = coalesce($2, key), title = $3, index = $4 where uid = $1 returning key`,
    [uid, key ?? null, title ?? null, json(index)],
  );
  const fields = Object.entries(index ?? {}).flatMap(([name, value]) =>
    value === null ? [] : { name, ...comparable(value) },
  );
  await tx.query(
    `with added as (
       insert into index_values (uid, tenant, name, text, amount)
       select $1, $2, name, text, amount::numeric from unnest($3::text[], $4::text[], $5::text[]) as field (name, text, amount)
     ) update instance_words set words = ts_filter(words, '{a}') || $6::tsvector || $7::tsvector where uid = $1`,
    [
      ...[uid, tenant],
      ...[fields.map(({ name }) => name), fields.map(({ text }) => text), fields.map(({ amount }) => amount)],
      ...[
        vectorOf([row?.key ?? null, title ?? null], WEIGHTS.name),
        vectorOf(Object.values(index ?? {}), WEIGHTS.index),
      ],
    ],
  );
}

/** What everybody sees who has the task: its title, and how it was answered. */
export function taskWords(
  title: Json | undefined,
  reply: { [field in "decision" | "comment" | "data"]?: Json } = {},
): string {
  return vectorOf([title ?? null, reply.decision ?? null, reply.comment ?? null, reply.data ?? null], WEIGHTS.name);
}
