/** Turns what an instance did into a scenario that does the same. */
import { resolve } from "../../../workflows/context/values.ts";
import type { Failure } from "../../../workflows/contract/errors.ts";
import { type EventData, type InstanceEvent, ofType } from "../../../workflows/contract/events.ts";
import type { Status } from "../../../workflows/contract/instance.ts";
import { type Json, type JsonObject, toJson } from "../../../workflows/contract/json.ts";
import type { Records } from "../../sdk/records.ts";
import { pathOf } from "../simulator/simulation.ts";

export function wholeValue(records: Records, id: string, value: Json): Promise<Json> {
  return resolve(value, {
    get: async ({ $file }) => JSON.parse(new TextDecoder().decode(await records.file(id, $file))),
    put: () => Promise.reject(new Error("Records are only read.")),
  });
}

/** `events` must have their references read in. */
export function suiteFrom(id: string, events: InstanceEvent[], status: Status): JsonObject {
  const started = events.find(ofType("instance.started"));
  const expect = toJson({
    status: status.status,
    path: pathOf(events),
    result: events.find(ofType("instance.completed"))?.data.result,
    error: status.error?.code,
    tasks: status.tasks.length > 0 ? status.tasks.flatMap(({ node }) => node ?? []) : undefined,
  });
  const unattended = events
    .filter(ofType("review.assessed"))
    .flatMap(({ node = "", data }) => (data.outcome === "unattended" ? node : []));
  const scenario = toJson({
    name: `as recorded from ${id}`,
    startAt: started?.time,
    actor: started?.actor,
    input: started?.data.input,
    answers: scriptFor("model", events),
    results: scriptFor("tool", events),
    unattended: unattended.length > 0 ? [...new Set(unattended)] : undefined,
    steps: stepsOf(events),
    expect,
  });
  return { process: status.process, scenarios: [scenario] };
}

function scriptFor(caller: "model" | "tool", events: InstanceEvent[]): JsonObject {
  const script = new Map<string, Json[]>();
  const types = new Map<number | undefined, string>();
  /** Visits whose output did not come from the call. */
  const otherwise = new Set<number | undefined>();
  const add = (node: string, ...values: Json[]): unknown => script.set(node, [...(script.get(node) ?? []), ...values]);
  for (const { type, node = "", visit, data } of events) {
    if (type === "node.started") types.set(visit, data.type);
    if (
      type === "node.reused" ||
      type === "tool.kept" ||
      (type === "node.kept" && data.items === undefined) ||
      (type === "task.closed" &&
        "decision" in data &&
        data.decision === "skip" &&
        !events.some((event) => event.visit === visit && event.type === "tool.failed"))
    )
      otherwise.add(visit);
    if (caller === "tool" && type === "model.answered") {
      for (const call of madeBy(events, visit, data.calls)) {
        if (!("error" in call)) add(call.tool, call.result ?? null);
        else if (call.error.code !== "TOOL_REJECTED") add(call.tool, scriptedFailure(call.error));
      }
    }
    const nodeType = types.get(visit);
    if (caller === "model" ? nodeType !== "agent" && nodeType !== "conversation" : nodeType !== "tool") continue;
    // A conversation's output is no model's answer. Those are in its events.
    if (nodeType === "conversation") otherwise.add(visit);
    if (type === "model.answered" && data.answer) add(node, data.answer);
    if (type === "model.answered" && data.problem) add(node, "");
    if (type === "model.answered" && madeBy(events, visit, data.calls).length > 0)
      add(node, {
        $reply: {
          toolCalls: madeBy(events, visit, data.calls).map(({ tool, args }) => ({ name: tool, arguments: args ?? {} })),
        },
      });
    if (type === "node.completed" && !otherwise.has(visit)) add(node, data.output ?? null);
    if (type === "node.failed" && /^(MODEL_FAILED|TOOL_FAILED|TIMEOUT|OUTCOME_UNKNOWN)$/.test(data.error.code))
      add(node, scriptedFailure(data.error));
  }
  return Object.fromEntries(script);
}

function scriptedFailure({ code, message }: Failure): JsonObject {
  return { $error: message, code };
}

/** How each of a model's calls ended, by their numbers. Calls that never ran have no event, and are left out. */
function madeBy(
  events: InstanceEvent[],
  visit: number | undefined,
  numbers: number[] = [],
): EventData<"tool.completed" | "tool.failed">[] {
  if (numbers.length === 0) return [];
  const ends = events.filter((event) => event.visit === visit).filter(ofType("tool.completed", "tool.failed"));
  return numbers.flatMap((number) => ends.findLast(({ data }) => data.call === number)?.data ?? []);
}

function stepsOf(events: InstanceEvent[]): Json[] {
  const steps: Json[] = [];
  const nodeOfTask = new Map<Json | undefined, string | undefined>();
  let clock = Date.parse(events[0]?.time ?? "");
  for (const { type, time, node, actor, data } of events) {
    if (type === "task.opened") nodeOfTask.set(data.task, node);
    // Time is recorded only where it changed something.
    if (type === "task.escalated" || ("timedOut" in data && data.timedOut)) {
      const seconds = Math.ceil((Date.parse(time) - clock) / 1000);
      if (seconds > 0) steps.push({ wait: `${seconds}s` });
      clock = Date.parse(time);
    }
    if (type === "instance.cancelled") steps.push({ cancel: true });
    if (type !== "command.accepted") continue;
    const { task, ...args } = data.args;
    steps.push({ [data.command]: toJson({ node: nodeOfTask.get(task), actor, ...args }) });
    clock = Date.parse(time);
  }
  return steps;
}
