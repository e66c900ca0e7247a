/** Starting children, and signalling within a tree. */
import { defineSignal, getExternalWorkflowHandle, startChild } from "@temporalio/workflow";
import { TASK_QUEUES, WORKFLOW_TYPE } from "../contract/temporal.ts";
import type { ReplyTo, Request } from "../engine/effects.ts";
import type { Identity } from "../engine/state.ts";
import { summaryText } from "./activities.ts";

export const reportSignal = defineSignal<[unknown]>("stepwell.report");
export const withdrawSignal = defineSignal("stepwell.withdraw");
export const dismissSignal = defineSignal("stepwell.dismiss");

/** `onFailure` is heard only in this run. It is the quick way to learn of a child that was terminated. */
export async function startInstance(
  { tenant }: Identity,
  { id, process }: Request<"startChild">,
  summary: string,
  onFailure: () => void,
): Promise<ReplyTo<"startChild">> {
  try {
    const child = await startChild(WORKFLOW_TYPE, {
      workflowId: id,
      taskQueue: TASK_QUEUES.workflow,
      args: [{ process, tenant }],
      memo: { process, tenant },
      staticSummary: summaryText(summary),
      parentClosePolicy: "ABANDON",
      cancellationType: "ABANDON",
      workflowIdReusePolicy: "REJECT_DUPLICATE",
    });
    child.result().catch(onFailure);
    return { adopted: false };
  } catch (error) {
    if (error instanceof Error && error.name === "WorkflowExecutionAlreadyStartedError") return { adopted: true };
    throw error;
  }
}

/** One that has ended cannot be signalled, and need not be. */
export function signalInstance({ id }: Identity, { to, name }: Request<"signal">): Promise<unknown> {
  const other = getExternalWorkflowHandle(to);
  const sending =
    name === "cancel"
      ? other.cancel()
      : name === "report"
        ? other.signal(reportSignal, id)
        : other.signal(name === "withdraw" ? withdrawSignal : dismissSignal);
  return sending.catch(() => null);
}
