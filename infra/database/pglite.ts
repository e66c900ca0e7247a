import { existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import type { PGlite, Transaction } from "@electric-sql/pglite";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { lockFolder } from "../system/lock.ts";
import type { Database, Queryable, SqlValue } from "./database.ts";
import { runTransactionBody } from "./transaction.ts";

/** Long enough for a holder that has just been killed to be gone. */
const LOCK_WAIT_MS = 1_000;

/**
 * PostgreSQL inside this process, on the files in `dir`. Throws `BUSY` if they are open already.
 * A commit is on the disk before it is acknowledged.
 */
export async function openPglite(dir: string): Promise<Database> {
  const home = resolve(dir);
  const release = await lockFolder(home, "The embedded database", LOCK_WAIT_MS);
  let pglite: PGlite;
  try {
    pglite = await start(home);
  } catch (error) {
    release();
    throw new StepwellError(
      "UNAVAILABLE",
      `The embedded database in ${home} did not start: ${messageOf(error)}. Use another folder, or set DATABASE_URL.`,
      { cause: error },
    );
  }

  const direct = queryable(pglite);
  const underWay = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;
  async function whileOpen<T>(run: () => Promise<T>): Promise<T> {
    if (closing) throw new StepwellError("UNAVAILABLE", `The embedded database in ${home} has been closed.`);
    const call = run();
    underWay.add(call);
    return call.finally(() => underWay.delete(call));
  }
  return {
    query: <Row>(sql: string, params?: readonly SqlValue[]): Promise<Row[]> =>
      whileOpen(() => direct.query<Row>(sql, params)),
    script: (sql: string): Promise<void> => whileOpen(() => direct.script(sql)),
    transaction: <T>(work: (tx: Queryable) => Promise<T>): Promise<T> =>
      whileOpen(() => pglite.transaction((tx) => runTransactionBody(queryable(tx), work))),
    close(): Promise<void> {
      closing ??= Promise.allSettled(underWay)
        .then(() => pglite.close())
        .finally(release);
      return closing;
    },
  };
}

async function start(home: string): Promise<PGlite> {
  const { PGlite, types } = await import("@electric-sql/pglite");
  const { syncFolder, syncingOptions, syncTree } = await import("./pglite-sync.ts");
  const data = join(home, "data");
  if (!existsSync(data)) {
    // Built aside and moved into place: PGlite takes a half-made folder for a database, and cannot start on it.
    const staging = join(home, "initialising");
    await rm(staging, { recursive: true, force: true });
    await (await PGlite.create(staging)).close();
    await syncTree(staging);
    await rename(staging, data);
    for (const folder of [home, dirname(home)]) syncFolder(folder);
  }
  return PGlite.create({ ...syncingOptions(data), parsers: { [types.INT8]: Number } });
}

function queryable(session: Pick<Transaction, "query" | "exec">): Queryable {
  return {
    async query<Row>(sql: string, params: readonly SqlValue[] = []): Promise<Row[]> {
      return (await session.query<Row>(sql, [...params])).rows;
    },
    async script(sql: string): Promise<void> {
      await session.exec(sql);
    },
  };
}
