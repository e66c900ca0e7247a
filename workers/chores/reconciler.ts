/** Termination runs no workflow code, so somebody else has to close the instance's row and its tasks. */

import type { Client } from "@temporalio/client";
import { Ledger } from "../../activities/budgets/ledger.ts";
import { isAlive } from "../../activities/records/liveness.ts";
import { withdrawOpenTasks } from "../../activities/records/rows.ts";
import { json, storable } from "../../activities/sql/columns.ts";
import type { Database } from "../../infra/database/database.ts";
import { WORKFLOW_TYPE } from "../../workflows/contract/temporal.ts";

/** Temporal's listing lags behind, so each look goes back this much further than the one before reached. */
const OVERLAP_MS = 30_000;
const SWEEP_ROWS = 50;

type OpenRow = { uid: string; id: string };

export class Reconciler {
  readonly #database: Database;
  readonly #client: Client;
  #since = Date.now() - 3_600_000;

  constructor(database: Database, client: Client) {
    this.#database = database;
    this.#client = client;
  }

  /** Looks at what Temporal has lately ended by force, and at some rows that nobody has checked for an hour. */
  async round(): Promise<void> {
    const began = Date.now();
    const since = new Date(this.#since - OVERLAP_MS).toISOString();
    const query = `WorkflowType = '${WORKFLOW_TYPE}' AND ExecutionStatus IN ('Terminated', 'TimedOut') AND CloseTime > '${since}'`;
    const ids: string[] = [];
    for await (const { workflowId } of this.#client.workflow.list({ query })) ids.push(workflowId);
    const rows = await this.#database.query<OpenRow>(
      `update instances set checked_at = now() where closed_at is null and (id = any($1) or uid in (
         select uid from instances where closed_at is null and checked_at < now() - interval '1 hour' order by checked_at limit $2
       )) returning uid, id`,
      [ids.map(storable), SWEEP_ROWS],
    );
    for (const row of rows) if (!(await isAlive(this.#client, row))) await this.#close(row.uid);
    this.#since = began;
    await new Ledger(this.#database).expire();
  }

  /** Replacing `head` makes the next batch diverge, should an operator bring the workflow back by a reset. */
  #close(uid: string): Promise<void> {
    return this.#database.transaction(async (tx) => {
      const closed = await tx.query(
        `with closed as (
           update instances set status = 'terminated', nodes = '[]', closed_at = now(), events = events + 1, head = 'terminated'
           where uid = $1 and closed_at is null returning tenant, events, epoch
         ) insert into events (uid, tenant, seq, epoch, type, time, data)
         select $1, tenant, events, epoch, 'instance.terminated', now(), $2 from closed returning seq`,
        [uid, json({ status: "terminated" })],
      );
      if (closed.length > 0) await withdrawOpenTasks(tx, uid);
    });
  }
}
