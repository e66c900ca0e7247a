import type { Client, WorkflowHandle } from "@temporalio/client";

type HistoryEvent = NonNullable<Awaited<ReturnType<WorkflowHandle["fetchHistory"]>>["events"]>[number];

export interface WorkflowRun {
  events: HistoryEvent[];
  /** As the server counts them. */
  bytes: number;
}

/** Every run of an instance's workflow, oldest first. */
export async function runsOf(temporal: Client, id: string): Promise<WorkflowRun[]> {
  const runs: WorkflowRun[] = [];
  for (let runId: string | undefined; runs.length === 0 || runId; ) {
    const handle = temporal.workflow.getHandle(id, runId);
    const events = (await handle.fetchHistory()).events ?? [];
    runs.unshift({ events, bytes: (await handle.describe()).historySize ?? Number.NaN });
    runId = events[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId ?? undefined;
  }
  return runs;
}
