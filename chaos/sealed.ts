/** Begins some orders on the workflow code of release 0.1.0, and leaves them midway for today's workers to take over. */
import { fileURLToPath } from "node:url";
import { bundleWorkflowCode, DefaultLogger, Worker, type WorkflowBundle } from "@temporalio/worker";
import type { Stepwell } from "../client/sdk/stepwell.ts";
import { createLogger } from "../infra/log.ts";
import { connectWorker } from "../workers/connection.ts";
import { installRuntime } from "../workers/runtime.ts";
import { ENGINE, engineMark, TASK_QUEUES } from "../workflows/contract/temporal.ts";
import type { Definition, NodeOf } from "../workflows/definition/schema.ts";

/** The order as that release could have run it: without a key, handlers and the reviewed agent. */
export function olderOrder({
  key,
  on,
  nodes: { withdrawn, classify, check, ...nodes },
  ...order
}: Definition): Definition {
  const review = nodes.review as NodeOf<"human">;
  const decisions = { ...review.decisions, approve: "pay" };
  return { ...order, name: "older-order", nodes: { ...nodes, review: { ...review, decisions } } };
}

export function bundleSealedEngine(): Promise<WorkflowBundle> {
  return bundleWorkflowCode({
    workflowsPath: fileURLToPath(new URL("../test/fixtures/engine-1-workflow.ts", import.meta.url)),
    logger: new DefaultLogger("ERROR"),
  });
}

/** Runs a workflow worker that has only the sealed engine, for as long as `work` takes. */
export async function onSealedEngine(
  address: string,
  workflowBundle: WorkflowBundle,
  work: () => Promise<void>,
): Promise<void> {
  installRuntime(createLogger((line) => line, "error"));
  const connection = await connectWorker(address);
  const options = { connection, workflowBundle, taskQueue: TASK_QUEUES.workflow };
  const worker = await Worker.create({ ...options, stickyQueueScheduleToStartTimeout: "1s" });
  await worker.runUntil(work).finally(() => connection.close());
}

/** Whether a run of an instance, by default its latest, is on today's engine. */
export async function isOnThisEngine({ temporal }: Stepwell, id: string, runId?: string): Promise<boolean> {
  const { searchAttributes } = await temporal.workflow.getHandle(id, runId).describe();
  return [searchAttributes.TemporalChangeVersion].flat().includes(engineMark(ENGINE));
}
