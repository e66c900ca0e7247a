/** The Temporal runs of one instance. Deleting a workflow by its id would leave all but the last readable. */
import { setTimeout as delay } from "node:timers/promises";
import { type Client, isGrpcServiceError, WorkflowNotFoundError } from "@temporalio/client";
import type { Identity } from "../../workflows/engine/core/state.ts";

const GRPC_NOT_FOUND = 5;
const DELETION = { mostMs: 30_000, everyMs: 100 };

export type Run = { workflowId: string; runId: string };
type Named = Pick<Identity, "id" | "uid">;

function unlessGone(error: unknown): undefined {
  if (error instanceof WorkflowNotFoundError || (isGrpcServiceError(error) && error.code === GRPC_NOT_FOUND)) return;
  throw error;
}

/** A run of a workflow id, by default its latest: which instance it belongs to, and whether it is still going. */
export async function runOf(
  client: Client,
  workflowId: string,
  runId?: string,
): Promise<{ runId: string; uid: string; isRunning: boolean } | undefined> {
  // The raw call decodes no payload, so it needs no key.
  const described = await client.workflowService
    .describeWorkflowExecution({ namespace: client.options.namespace, execution: { workflowId, runId } })
    .catch(unlessGone);
  const info = described?.workflowExecutionInfo;
  return info
    ? { runId: info.execution?.runId ?? "", uid: info.firstRunId ?? "", isRunning: !info.closeTime }
    : undefined;
}

/** The listing has the runs that a reset left behind, but lags. Following each run back has the newest. */
async function runsOf(client: Client, { id: workflowId, uid }: Named): Promise<string[]> {
  const {
    workflowService,
    options: { namespace },
  } = client;
  const candidates = new Set([(await runOf(client, workflowId))?.runId, uid]);
  const query = `WorkflowId = '${workflowId.replace(/['\\]/g, "\\$&")}'`;
  let nextPageToken: Uint8Array | undefined;
  do {
    const page = await workflowService.listWorkflowExecutions({ namespace, query, nextPageToken });
    for (const { execution } of page.executions) candidates.add(execution?.runId ?? undefined);
    ({ nextPageToken } = page);
  } while (nextPageToken?.length);

  const runs: string[] = [];
  for (const runId of candidates) {
    if (!runId || (await runOf(client, workflowId, runId))?.uid !== uid) continue;
    runs.push(runId);
    const first = await workflowService
      .getWorkflowExecutionHistory({ namespace, execution: { workflowId, runId }, maximumPageSize: 1 })
      .catch(unlessGone);
    const started = first?.history?.events?.[0]?.workflowExecutionStartedEventAttributes;
    candidates.add(started?.continuedExecutionRunId ?? undefined).add(started?.originalExecutionRunId ?? undefined);
  }
  return runs;
}

/** Temporal finishes the deletion in the background. */
export async function deleteRuns(client: Client, instance: Named): Promise<Run[]> {
  const runs = await runsOf(client, instance);
  for (const runId of runs.toReversed()) {
    const workflowExecution = { workflowId: instance.id, runId };
    await client.workflowService
      .deleteWorkflowExecution({ namespace: client.options.namespace, workflowExecution })
      .catch(unlessGone);
  }
  return runs.map((runId) => ({ workflowId: instance.id, runId }));
}

/** Waits a while for deleted runs to be gone, and tells whether they are. */
export async function areGone(client: Client, runs: readonly Run[]): Promise<boolean> {
  const deadline = Date.now() + DELETION.mostMs;
  for (const { workflowId, runId } of runs) {
    while (await runOf(client, workflowId, runId)) {
      if (Date.now() > deadline) return false;
      await delay(DELETION.everyMs);
    }
  }
  return true;
}
