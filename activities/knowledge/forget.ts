import type { Queryable } from "../../infra/database/database.ts";
import type { Known } from "../../workflows/contract/knowledge.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import type { Entry } from "../logic/knowledge/entry.ts";
import { ENTRY, lockKnowledge } from "./rows.ts";
import { countWords } from "./word-index.ts";

/** The changes that vouch for an entry's value. */
const VOUCHING = "change in ('created', 'confirmed', 'edited', 'kept', 'promoted', 'restored') and not undone";

/** Notes who has been shown what other instances have learned, so that erasing those can say where copies stay. */
export async function noteShown(database: Queryable, { uid, tenant }: Identity, entries: Known[]): Promise<void> {
  if (entries.length === 0) return;
  await database.query(
    `insert into knowledge_shown (uid, tenant, source)
     select distinct $1::text, $2::text, uid from knowledge_changes
     where entry = any($3) and change = 'created' and uid is not null on conflict do nothing`,
    [uid, tenant, entries.map(({ id }) => id)],
  );
}

/** The entries whose value came from these instances, and that stay because others vouch for them too. */
export async function entriesLeftBy(database: Queryable, uids: string[]): Promise<string[]> {
  const rows = await database.query<{ entry: string }>(
    `select distinct entry from knowledge_changes own where uid = any($1) and ${VOUCHING} and exists (
       select from knowledge_changes where entry = own.entry and ${VOUCHING} and (by_person or uid <> all($1))
     ) order by entry`,
    [uids],
  );
  return rows.map(({ entry }) => entry);
}

/**
 * Deletes the entries that only these instances vouch for. In the history of any other entry their changes keep the
 * step in confidence, and lose the source and the value. Call it inside a transaction.
 */
export async function forgetSources(tx: Queryable, uids: string[]): Promise<void> {
  const tenants = await tx.query<{ tenant: string }>(
    "select distinct tenant from knowledge_archives where uid = any($1) order by tenant",
    [uids],
  );
  for (const { tenant } of tenants) {
    await lockKnowledge(tx, tenant);
    const deleted = await tx.query<Entry>(
      `delete from knowledge where tenant = $1
         and id in (select entry from knowledge_changes where uid = any($2) and ${VOUCHING})
         and not exists (
           select from knowledge_changes where entry = knowledge.id and ${VOUCHING} and (by_person or uid <> all($2))
         )
       returning ${ENTRY}`,
      [tenant, uids],
    );
    await countWords(tx, tenant, deleted, []);
    await tx.query("update knowledge set replaces = null where replaces = any($1)", [deleted.map(({ id }) => id)]);
    await tx.query(
      `update knowledge_changes set uid = null, instance = null, node = null, visit = null, value = null
       where tenant = $1 and uid = any($2)`,
      [tenant, uids],
    );
  }
  await tx.query("delete from knowledge_archives where uid = any($1)", [uids]);
}
