import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isStepwellError, messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import type { Database, Queryable } from "./database.ts";

const MIGRATIONS = fileURLToPath(new URL("./migrations/", import.meta.url));
const FILE_NAME = /^\d{4}-.+\.sql$/;

/** "Stepwell" in ASCII. Every release must use the same key. */
const LOCK_KEY = "6013542936160332908";

/**
 * A release refuses to start if `breaking` names a migration that it does not know. A migration whose file begins with
 * `COMPATIBLE` is listed in the other table, so that a worker of the older release can restart during a rollout.
 */
const LEDGERS = { breaking: "stepwell_migrations", compatible: "stepwell_compatible_migrations" };
const COMPATIBLE = "-- Older releases can run on this.";

/** PostgreSQL ends a deadlock by failing one side. A migration locks tables that running workers write to. */
const DEADLOCK = "40P01";
const ATTEMPTS = 5;

/**
 * Applies the files in `folder` that the database lacks, in order and in one transaction, and returns their names.
 * Of several processes that start together, one applies them while the others wait.
 */
export async function migrate(db: Database, folder: string = MIGRATIONS): Promise<string[]> {
  const known = await migrationNames(folder);
  for (let attempt = 1; ; attempt++) {
    try {
      return await db.transaction((tx) => applyPending(tx, folder, known));
    } catch (error) {
      if (attempt === ATTEMPTS || !isDeadlock(error)) throw error;
    }
  }
}

function isDeadlock(error: unknown): boolean {
  return error instanceof Error && (("code" in error && error.code === DEADLOCK) || isDeadlock(error.cause));
}

async function applyPending(tx: Queryable, folder: string, known: string[]): Promise<string[]> {
  // At a stricter level, a process that waited for the lock would not see what its holder did.
  await tx.script(`set transaction isolation level read committed; select pg_advisory_xact_lock(${LOCK_KEY})`);
  const breaking = await namesIn(tx, LEDGERS.breaking);
  const unknown = breaking.filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    throw new StepwellError(
      "INVALID_CONFIG",
      `The database was migrated by a newer release of Stepwell: this one does not know ${unknown.join(", ")}. ` +
        "Upgrade Stepwell, or use another database.",
    );
  }
  const applied = [...breaking, ...(await namesIn(tx, LEDGERS.compatible))];
  const pending = known.filter((name) => !applied.includes(name));
  for (const name of pending) await apply(tx, folder, name);
  if (pending.length > 0 && folder === MIGRATIONS) await tx.query("select guard_tables()");
  return pending;
}

async function migrationNames(folder: string): Promise<string[]> {
  const names = (await readdir(folder)).filter((name) => name.endsWith(".sql") && !name.startsWith(".")).sort();
  const misnamed = names.find((name) => !FILE_NAME.test(name));
  if (misnamed !== undefined) {
    throw new StepwellError("INTERNAL", `Migration ${join(folder, misnamed)} needs a name like 0001-initial.sql.`);
  }
  return names;
}

async function namesIn(tx: Queryable, ledger: string): Promise<string[]> {
  // `if not exists` would need the right to create tables even when there is nothing to do.
  const [table] = await tx.query<{ found: boolean }>("select to_regclass($1) is not null as found", [ledger]);
  if (!table?.found)
    await tx.script(`create table ${ledger} (name text primary key, applied_at timestamptz not null default now())`);
  const rows = await tx.query<{ name: string }>(`select name from ${ledger} order by name`);
  return rows.map((row) => row.name);
}

async function apply(tx: Queryable, folder: string, name: string): Promise<void> {
  const sql = await readFile(join(folder, name), "utf8");
  try {
    await tx.script(sql);
  } catch (error) {
    if (isStepwellError(error)) throw error;
    throw new StepwellError("INTERNAL", `Migration ${name} failed, and nothing was changed: ${messageOf(error)}`, {
      cause: error,
    });
  }
  const ledger = sql.startsWith(COMPATIBLE) ? LEDGERS.compatible : LEDGERS.breaking;
  await tx.query(`insert into ${ledger} (name) values ($1)`, [name]);
}
