import { StepwellError } from "../../workflows/contract/errors.ts";
import type { Queryable, SqlValue } from "./database.ts";

/**
 * Runs the body of an open transaction, and resolves only if that can be committed. A failed statement that `work`
 * caught would otherwise turn the commit into a rollback without any error.
 */
export async function runTransactionBody<T>(session: Queryable, work: (tx: Queryable) => Promise<T>): Promise<T> {
  let open = true;
  let anyFailed = false;
  async function watched<Result>(run: () => Promise<Result>): Promise<Result> {
    // By now the connection may be in the middle of someone else's transaction.
    if (!open) throw new StepwellError("INTERNAL", "A query was sent through a transaction that has ended.");
    try {
      return await run();
    } catch (error) {
      anyFailed = true;
      throw error;
    }
  }
  try {
    const result = await work({
      query: <Row>(sql: string, params?: readonly SqlValue[]): Promise<Row[]> =>
        watched(() => session.query<Row>(sql, params)),
      script: (sql: string): Promise<void> => watched(() => session.script(sql)),
    });
    // Throws unless `work` went back to a savepoint.
    if (anyFailed) await session.query("select 1");
    return result;
  } finally {
    open = false;
  }
}
