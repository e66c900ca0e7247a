/** Shows before a deploy that this release's workflow code can take over every open instance. It changes nothing. */
import type { Client } from "@temporalio/client";
import { Worker } from "@temporalio/worker";
import type { Configuration } from "../infra/config/configuration.ts";
import { createLogger } from "../infra/log.ts";
import { messageOf } from "../workflows/contract/errors.ts";
import { workflowBundle } from "./bundle.ts";
import { OPEN_INSTANCES } from "./chores/hand-over.ts";
import { encryptionOptions } from "./encryption.ts";
import { installRuntime } from "./runtime.ts";

export interface ReplayReport {
  replayed: number;
  failed: { id: string; error: string }[];
}

export async function replayOpenInstances(client: Client, configuration: Configuration): Promise<ReplayReport> {
  // Each failure is in the report, so the SDK need not log it too.
  installRuntime(createLogger(configuration.redact, "silent"));
  const options = {
    workflowBundle: await workflowBundle(configuration.encryptionKeys),
    ...encryptionOptions("workflow", configuration),
  };
  const histories = client.workflow.list({ query: OPEN_INSTANCES }).intoHistories();
  const report: ReplayReport = { replayed: 0, failed: [] };
  for await (const { workflowId: id, error } of Worker.runReplayHistories(options, histories)) {
    if (error) report.failed.push({ id, error: configuration.redact(messageOf(error)) });
    else report.replayed++;
  }
  return report;
}
