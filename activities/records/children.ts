/** The activities by which the instances of a tree learn of each other. */

import { Context } from "@temporalio/activity";
import {
  type Client,
  ServiceError,
  WorkflowNotFoundError,
  WorkflowUpdateFailedError,
  WorkflowUpdateRPCTimeoutOrCancelledError,
} from "@temporalio/client";
import type { Configuration } from "../../infra/config/configuration.ts";
import type { Stores } from "../../infra/stores.ts";
import type { ValueStore } from "../../workflows/context/values.ts";
import type { Answer } from "../../workflows/contract/commands.ts";
import {
  isClosed,
  NO_USAGE,
  type StatusName,
  type Task,
  type Usage,
  type Warning,
} from "../../workflows/contract/instance.ts";
import { claimOf, sign } from "../../workflows/contract/signing.ts";
import type { ChildReport, Performer, Request } from "../../workflows/engine/core/effects.ts";
import type { ChildStart } from "../../workflows/engine/core/journal.ts";
import type { Identity } from "../../workflows/engine/core/state.ts";
import { FileSystem } from "../files/file-system.ts";
import { valueStoreOf } from "../files/value-store.ts";
import { type ChildStanding, endOf, listedTask } from "../logic/effects/tree.ts";
import { PassingFault } from "../runtime.ts";
import { storable } from "../sql/columns.ts";
import { isUnder } from "../sql/trees.ts";
import { isAlive } from "./liveness.ts";

const SIGNATURE_MS = 600_000;
const FORWARDS_AT_ONCE = 8;
/** A descendant needs a storage worker to judge a command, so an attempt that waits for it soon gives up its slot. */
const ANSWER_MS = 3000;

interface Row {
  id: string;
  uid: string | null;
  /** Null until its first records are stored. */
  status: StatusName | null;
  usage: Usage | null;
  warnings: Warning[] | null;
  outcome: Pick<ChildStanding, "result" | "error"> | null;
  irreversible: string | null;
}

/** What the parent has stored for this child to start with. Undefined for a workflow that no instance has called. */
export async function claimStart(
  { database }: Stores,
  { uid, id, tenant }: Identity,
  parent: string,
): Promise<ChildStart | undefined> {
  const [row] = await database.query<{ start: ChildStart }>(
    `update children set child_uid = $1 from instances where children.id = $2 and children.tenant = $3
       and coalesce(child_uid, $1) = $1 and instances.uid = children.uid and instances.id = $4 returning start`,
    [uid, storable(id), tenant, storable(parent)],
  );
  return row?.start;
}

export function treeActivities(
  stores: Stores,
  { limits, signingKeys }: Configuration,
  client: Client,
): Pick<Performer<Identity>, "children" | "isAlive" | "forward"> {
  const { database } = stores;
  const storeOf = (instance: Identity): ValueStore => valueStoreOf(new FileSystem(stores, instance), limits.fileBytes);

  async function openTasks(uid: string, most: number): Promise<Pick<ChildReport, "tasks" | "taskTotal">> {
    const rows = await database.query<Task & { total: number }>(
      `select tasks.id, kind, node, assignees, decisions, details, count(*) over () as total
       from tasks join instances using (uid) where state = 'open' and ${isUnder("$1")} order by tasks.number limit $2`,
      [uid, Math.max(1, most)],
    );
    return { tasks: rows.slice(0, most).map(({ total, ...task }) => listedTask(task)), taskTotal: rows[0]?.total ?? 0 };
  }

  async function send({ tenant }: Identity, id: string, { name, body }: Request<"forward">): Promise<Answer> {
    const [key] = signingKeys;
    const signature = key && sign(key, { tenant, id }, claimOf(name, body), Date.now() + SIGNATURE_MS);
    const workflow = client.workflow.getHandle(id);
    const { workflowExecution, activityId } = Context.current().info;
    // Each attempt waits for the same update.
    const updateId = `${workflowExecution?.runId}/${activityId}`;
    try {
      return await client.withDeadline(Date.now() + ANSWER_MS, () =>
        workflow.executeUpdate<Answer, [unknown]>(name, { args: [{ ...body, signature }], updateId }),
      );
    } catch (error) {
      if (error instanceof WorkflowUpdateRPCTimeoutOrCancelledError)
        throw new PassingFault("QUEUED", `${id} has not answered yet.`);
      if (!(error instanceof WorkflowNotFoundError || error instanceof WorkflowUpdateFailedError)) throw error;
      // An earlier attempt may have been the very thing that ended it.
      const first = await workflow
        .query<Answer | null, [unknown]>("command", body.commandId)
        .catch((failure) => (failure instanceof ServiceError ? Promise.reject(failure) : null));
      return first ?? { ok: false, code: "TASK_CLOSED", message: `The instance ${id} has ended.` };
    }
  }

  return {
    isAlive: (_instance, other) => isAlive(client, other),

    async children(parent, { ids, alive, tasks }) {
      // Asked first: one that ends in between has then stored its outcome.
      const gone = new Set<string>();
      for (const id of alive) if (!(await isAlive(client, { id }))) gone.add(id);
      const rows = await database.query<Row>(
        `select children.id, child_uid as uid, status, usage, warnings, outcome, irreversible
         from children left join instances on instances.uid = child_uid where children.uid = $1 and children.id = any($2)`,
        [parent.uid, ids],
      );
      const reports: ChildReport[] = [];
      for (const { id, uid, irreversible, ...row } of rows) {
        const stored = row.status ?? "running";
        const status = gone.has(id) && !isClosed(stored) ? "terminated" : stored;
        const standing = { status, usage: row.usage ?? NO_USAGE, warnings: row.warnings ?? [], ...row.outcome };
        const child = storeOf({ uid: uid ?? "", id, tenant: parent.tenant });
        const end = await endOf(standing, { child, parent: storeOf(parent) }, limits.inlineValueBytes);
        const room = tasks - reports.reduce((sum, report) => sum + report.tasks.length, 0);
        const open = end || uid === null ? { tasks: [], taskTotal: 0 } : await openTasks(uid, room);
        reports.push({ id, status, irreversible, ...open, ...(end && { end }) });
      }
      return reports;
    },

    async forward(instance, request) {
      const { to } = request;
      // One that an earlier attempt has reached may have no task left, and is asked again for its answer.
      const rows = await database.query<{ id: string }>(
        `select id from instances where uid <> $1 and ${isUnder("$1")} and (id = $2 or $2 is null and exists (
           select from tasks where tasks.uid = instances.uid and state = 'open' and kind in ('incident', 'budget')
           union all select from events where events.uid = instances.uid and command_id = $3
         )) order by cardinality(ancestors) desc`,
        [instance.uid, to && storable(to), request.body.commandId ?? null],
      );
      const answers: Answer[] = [];
      for (let at = 0; at < rows.length; at += FORWARDS_AT_ONCE)
        answers.push(
          ...(await Promise.all(rows.slice(at, at + FORWARDS_AT_ONCE).map(({ id }) => send(instance, id, request)))),
        );
      return (
        answers.find(({ ok }) => ok) ??
        answers[0] ?? { ok: false, code: "TASK_CLOSED", message: "No descendant has such a task." }
      );
    },
  };
}
