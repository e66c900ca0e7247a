/** Starting children, and signalling within a tree. */
import { defineSignal, getExternalWorkflowHandle, type SignalDefinition, startChild } from "@temporalio/workflow";
import { TASK_QUEUES, WORKFLOW_TYPE } from "../contract/temporal.ts";
import type { ReplyTo, Request } from "../engine/core/effects.ts";
import type { Identity } from "../engine/core/state.ts";
import { summaryText } from "./activities.ts";

export function treeSignal(name: Exclude<Request<"signal">["name"], "cancel">): SignalDefinition<[unknown?]> {
  return defineSignal(`stepwell.${name}`);
}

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
  const args: [string?] = name === "report" ? [id] : [];
  const sending = name === "cancel" ? other.cancel() : other.signal(treeSignal(name), ...args);
  return sending.catch(() => null);
}
