/**
 * A write is noted before it is made. The note outlives a reset of the workflow, which would otherwise make the write
 * again before anything has noticed. It also outlives an attempt that ended with nobody knowing what it did.
 */
import { Context } from "@temporalio/activity";
import type { Database } from "../../infra/database/database.ts";
import type { ToolRequest } from "../../workflows/engine/core/effects.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { callKeyOf } from "../logic/effects/calls.ts";
import { untilAvailable } from "../runtime.ts";

export interface Note {
  /** A run of the workflow that has since been reset began this very call. */
  wasBegunBeforeReset: boolean;
  /** An earlier attempt may have done the work. */
  isInDoubt: boolean;
  /** For a call that certainly did nothing. */
  takeBack(): Promise<unknown>;
}

export async function noteWrite(database: Database, { uid, tenant }: Identity, request: ToolRequest): Promise<Note> {
  const key = callKeyOf(request);
  const { workflowExecution, attempt } = Context.current().info;
  const run = workflowExecution?.runId ?? "";
  const isNewTry = "begun_calls.tries < excluded.tries";
  const [note] = await untilAvailable(() =>
    database.query<{ run: string; attempts: number }>(
      `insert into begun_calls (uid, tenant, key, run, tries) values ($1, $2, $3, $4, $5)
       on conflict (uid, key) do update set tries = greatest(begun_calls.tries, excluded.tries),
         run = case when ${isNewTry} then excluded.run else begun_calls.run end,
         attempts = case when ${isNewTry} then 1 else begun_calls.attempts + 1 end
       returning run, attempts`,
      [uid, tenant, key, run, request.making?.tries ?? 1],
    ),
  );
  return {
    wasBegunBeforeReset: note?.run !== run,
    isInDoubt: attempt > 1 && note?.attempts !== 1,
    takeBack: () =>
      untilAvailable(() => database.query("delete from begun_calls where uid = $1 and key = $2", [uid, key])),
  };
}
