/** Entries as rows: reading them, and saving what the flywheel did to them. */
import { randomBytes } from "node:crypto";
import type { Queryable, SqlValue } from "../../infra/database/database.ts";
import { type Entry, type EntryState, stateOf } from "../logic/knowledge/entry.ts";
import { type Change, Flywheel } from "../logic/knowledge/flywheel.ts";
import { json, storable, storableOrNull } from "../sql/columns.ts";
import { countWords, indexedWords } from "./word-index.ts";

export const ENTRY =
  "id, key, value, scope, process, node, hundredths, visibility, keyed, vouched, uses, mark, retired, replaces";

export const RANKED = "id, key, node, hundredths";

/** So that no statement of a large import comes near the query timeout. */
const ROWS_AT_ONCE = 2000;

/** An instance whose lessons are counted, or a person. */
export type Author = { tenant: string } & (
  | { uid: string; id: string }
  | { actor: string | undefined; comment?: string | undefined }
);

/** Writers of one tenant take turns. With only one lock to take, no two can wait for each other. */
export async function lockKnowledge(tx: Queryable, tenant: string): Promise<void> {
  await tx.query("select pg_advisory_xact_lock(hashtext('stepwell knowledge'), hashtext($1))", [tenant]);
}

/** The live entries that have one of `keys`, and those of `retiredIds`. */
export function readEntries(
  tx: Queryable,
  tenant: string,
  keys: readonly string[],
  retiredIds: readonly string[] = [],
): Promise<Entry[]> {
  return tx.query<Entry>(
    `select ${ENTRY} from knowledge where tenant = $1 and key = any($2) and not retired
     union all select ${ENTRY} from knowledge where tenant = $1 and id = any($3) and retired`,
    [tenant, [...new Set(keys)], [...retiredIds]],
  );
}

export function newEntryId(): string {
  return randomBytes(8).toString("hex");
}

/**
 * Runs `turn` on the entries that have one of `keys`, and saves its changes. The caller holds the lock. `before` has the
 * entries that it changed, as they were, and is undefined if it changed nothing.
 */
export async function changeEntries<T>(
  tx: Queryable,
  author: Author,
  keys: readonly string[],
  turn: (flywheel: Flywheel, entries: Entry[]) => T,
  retiredIds: readonly string[] = [],
): Promise<{ result: T; before: EntryState[] | undefined }> {
  const { tenant } = author;
  const entries = await readEntries(tx, tenant, keys, retiredIds);
  const before = new Map(entries.map((entry) => [entry.id, { ...entry }]));
  const flywheel = new Flywheel(entries, newEntryId);
  const result = turn(flywheel, entries);

  const changed = [...new Set(flywheel.changes.map(({ entry }) => entry))];
  // An entry must leave its key before another can take it.
  changed.sort((a, b) => Number(b.retired) - Number(a.retired));
  for (const batch of batches(changed)) await writeEntries(tx, tenant, batch, before);
  for (const batch of batches(flywheel.changes)) await writeChanges(tx, author, batch);
  const were = changed.flatMap(({ id }) => before.get(id) ?? []);
  for (const { id } of changed.filter((entry) => !entry.retired && before.get(entry.id)?.retired))
    await renumber(tx, id);
  return { result, before: changed.length > 0 ? were.map(stateOf) : undefined };
}

/** Entries are embedded in the order of their numbers, and one that was retired may have been passed over. */
async function renumber(tx: Queryable, id: string): Promise<void> {
  await tx.query("update knowledge set number = default where id = $1", [id]);
  await tx.query("delete from knowledge_vectors where entry = $1", [id]);
}

function* batches<T>(items: readonly T[]): Generator<T[]> {
  for (let at = 0; at < items.length; at += ROWS_AT_ONCE) yield items.slice(at, at + ROWS_AT_ONCE);
}

async function writeEntries(
  tx: Queryable,
  tenant: string,
  entries: Entry[],
  before: Map<string, Entry>,
): Promise<void> {
  const fields = ["id", "key", "scope", "process", "node", "visibility", "mark", "replaces"] as const;
  const columns: SqlValue[] = [...fields, ...(["hundredths", "uses", "retired", "keyed", "vouched"] as const)].map(
    (field) => entries.map((entry) => entry[field]),
  );
  await tx.query(
    `insert into knowledge (tenant, ${fields}, hundredths, uses, retired, keyed, vouched, value, words)
     select $1, ${fields}, hundredths, uses, retired, keyed, vouched, value::json, array_to_tsvector(string_to_array(words, ' '))
     from unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[],
       $10::integer[], $11::integer[], $12::boolean[], $13::boolean[], $14::boolean[], $15::text[], $16::text[])
       as batch (${fields}, hundredths, uses, retired, keyed, vouched, value, words)
     on conflict (id) do update set scope = excluded.scope, process = excluded.process, node = excluded.node,
       visibility = excluded.visibility, mark = excluded.mark, hundredths = excluded.hundredths, uses = excluded.uses,
       retired = excluded.retired, keyed = excluded.keyed, vouched = excluded.vouched, words = excluded.words,
       replaces = excluded.replaces, updated_at = greatest(now(), knowledge.updated_at + interval '1 millisecond')`,
    [
      tenant,
      ...columns,
      entries.map(({ value }) => json(value)),
      entries.map((entry) => indexedWords(tenant, entry).join(" ")),
    ],
  );
  await countWords(
    tx,
    tenant,
    entries.flatMap(({ id }) => before.get(id) ?? []),
    entries,
  );
}

async function writeChanges(tx: Queryable, author: Author, changes: Change[]): Promise<void> {
  const by =
    "uid" in author
      ? [author.uid, storable(author.id), false, null, null]
      : [null, null, true, storableOrNull(author.actor), storableOrNull(author.comment)];
  await tx.query(
    `insert into knowledge_changes (tenant, uid, instance, by_person, actor, comment, entry, change, hundredths, value, node, visit)
     select $1, $2, $3, $4, $5, $6, entry, change, hundredths, value::json, node, visit
     from unnest($7::text[], $8::text[], $9::integer[], $10::text[], $11::text[], $12::integer[])
       as batch (entry, change, hundredths, value, node, visit)`,
    [
      author.tenant,
      ...by,
      changes.map(({ entry }) => entry.id),
      changes.map(({ kind }) => kind),
      changes.map(({ hundredths }) => hundredths),
      changes.map(({ value }) => json(value)),
      changes.map(({ lesson }) => lesson?.node ?? null),
      changes.map(({ lesson }) => lesson?.visit ?? null),
    ],
  );
}
