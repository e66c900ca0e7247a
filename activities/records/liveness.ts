import { type Client, WorkflowNotFoundError } from "@temporalio/client";

/**
 * Whether Temporal still runs the instance, or without `uid` any with this id. A reset terminates a run too, but leaves
 * a later run of the same instance.
 */
export async function isAlive(client: Client, { id, uid }: { id: string; uid?: string }): Promise<boolean> {
  try {
    const { status, raw } = await client.workflow.getHandle(id).describe();
    const isSame = uid === undefined || uid === raw.workflowExecutionInfo?.firstRunId;
    return isSame && ["RUNNING", "PAUSED", "CONTINUED_AS_NEW"].includes(status.name);
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return false;
    throw error;
  }
}
