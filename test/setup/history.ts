/** Reading Temporal's own record of an instance. */
import { defaultPayloadConverter } from "@temporalio/common";

/** The history events of each run, oldest run first. */
export async function runsOf(client, id) {
  const runs = [];
  let runId: string | undefined;
  do {
    const { events } = await client.workflow.getHandle(id, runId).fetchHistory();
    runs.unshift(events);
    runId = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  } while (runId);
  return runs;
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
