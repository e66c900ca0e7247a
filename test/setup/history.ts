/** Temporal's own record of an instance. */
import { randomUUID } from "node:crypto";
import { defaultPayloadConverter } from "@temporalio/common";
import { runsOf as wholeRunsOf } from "../../bench/runs.ts";

/** The history events of each run, oldest run first. */
export async function runsOf(client, id) {
  return (await wholeRunsOf(client, id)).map(({ events }) => events);
}

/** An operator's reset of a run, to the workflow task that scheduled its first activity of this type. */
export async function reset(client, workflowId, history, type) {
  const { workflowTaskCompletedEventId } = history
    .map((event) => event.activityTaskScheduledEventAttributes)
    .find((scheduled) => scheduled?.activityType.name === type);
  await client.workflowService.resetWorkflowExecution({
    namespace: client.options.namespace,
    workflowExecution: { workflowId, runId: history[0].workflowExecutionStartedEventAttributes.originalExecutionRunId },
    workflowTaskFinishEventId: workflowTaskCompletedEventId,
    reason: "a test",
    requestId: randomUUID(),
  });
}

export function decoded(payload) {
  return payload ? defaultPayloadConverter.fromPayload(payload) : undefined;
}

export function activitiesIn(events) {
  return events.flatMap(({ activityTaskScheduledEventAttributes: scheduled }) =>
    scheduled ? { type: scheduled.activityType.name, args: scheduled.input.payloads.map(decoded) } : [],
  );
}

/** Every string and payload, as text to search. */
export function textOf(value) {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return typeof value === "object" && value !== null ? Object.values(value).map(textOf).join("\n") : String(value);
}
