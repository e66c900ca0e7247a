/** What an instance's events come to: its visits, and its marks on the graph. */

import { type EventData, type InstanceEvent, isFinalEvent } from "../../../workflows/contract/events.ts";
import type { Task } from "../../../workflows/contract/instance.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import type { ProcessView } from "../../server/read-models/shapes.ts";
import { arcKey, type NodeState, type Trace } from "../graph/graph.tsx";
import { nodeTypeOf } from "../graph/node-types.ts";

export interface Visit {
  visit: number;
  node: string;
  type: string;
  branch: string;
  state: NodeState;
  startedAt: string;
  endedAt?: string;
  output?: Json;
  error?: EventData<"node.failed">["error"];
  reused?: boolean;
  /** Its decision, write or message stands from an earlier round. */
  kept?: boolean;
  /** For a decision table: the rules that held, and its inputs. */
  ruling?: EventData<"table.decided">;
  /** For a review with `autonomy`: whether it needed a person, and why. */
  assessed?: EventData<"review.assessed">;
  /** With its values, once a task has shown it. */
  title?: string;
  /** Who skipped it at an incident, and so gave its output. */
  skippedBy?: string;
  /** How many of its model calls and failures there have been. */
  attempts: number;
  /** Why the model's latest answer was not accepted, and what it had been told of the one before. */
  objections?: { pending: string | undefined; sent: string | undefined };
  /** For an item of a `forEach`: the visit that it belongs to, and its place in the list. */
  item?: { of: number; index: number };
  /** What went into its latest prompt. */
  report?: EventData<"context.selected">;
  /** Its open task. */
  task?: Pick<Task, "kind" | "assignees" | "details">;
  /** Where the work went from it. */
  left?: Pick<EventData<"node.completed">, "to" | "branches">;
}

function isOpen({ state }: Visit): boolean {
  return state === "running" || state === "waiting";
}

function apply(visit: Visit, event: InstanceEvent): void {
  const { type, time, data } = event;
  const update = (changes: Partial<Visit>): Visit => Object.assign(visit, changes);
  if (type === "node.failed" || type === "item.failed" || type === "model.answered") visit.attempts++;
  if (type === "node.completed")
    update({ state: "done", endedAt: time, output: data.output, error: undefined, left: data });
  else if (type === "item.completed") update({ state: "done", endedAt: time, error: undefined });
  else if (type === "node.failed") update({ state: "failed", error: data.error, left: data });
  else if (type === "item.failed") update({ state: "failed", error: data.error });
  else if (type === "node.cancelled" && visit.state !== "failed")
    update({ state: data.reason.startsWith("sent back") ? "abandoned" : "cancelled", endedAt: time });
  else if (type === "child.interrupted" && isOpen(visit)) visit.state = "waiting";
  else if (type === "child.resumed" && isOpen(visit)) visit.state = "running";
  else if (type === "node.reused") visit.reused = true;
  else if (type === "node.kept" || type === "tool.kept") visit.kept = true;
  else if (type === "table.decided") visit.ruling = data;
  else if (type === "review.assessed") visit.assessed = data;
  else if (type === "context.selected") visit.report = data;
  else if (type === "model.answered") visit.objections = { pending: data.problem, sent: visit.objections?.pending };
  // A task about a visit that has ended concerns the undoing of its write.
  else if (!visit.endedAt) applyTask(visit, event);
}

function applyTask(visit: Visit, { type, data }: InstanceEvent): void {
  if (type === "task.opened") {
    visit.task = data;
    if (typeof data.details.title === "string") visit.title = data.details.title;
    if (data.kind !== "incident") visit.state = "waiting";
  } else if ((type === "task.assigned" || type === "task.escalated") && visit.task)
    visit.task = { ...visit.task, assignees: data.assignees };
  else if (type === "task.voted" && visit.task)
    visit.task = { ...visit.task, assignees: visit.task.assignees.filter((seat) => seat !== data.seat) };
  else if (type === "task.closed") {
    visit.task = undefined;
    if (!("decision" in data) || data.decision === "fail") return;
    if (data.decision === "skip" && visit.state === "failed") visit.skippedBy = data.by;
    Object.assign(visit, { state: "running", error: undefined });
  }
}

/** No event tells of an item that is cut off, nor of the visits that a termination or a pause stops. */
function settle(byNumber: Map<number, Visit>, events: InstanceEvent[]): void {
  const visits = [...byNumber.values()];
  const final = events.findLast(({ type }) => isFinalEvent(type) || type === "instance.reset");
  const hasEnded = final !== undefined && final.type !== "instance.reset";
  const isPaused =
    events.findLast(({ type }) => type === "instance.paused" || type === "instance.resumed")?.type ===
    "instance.paused";
  for (const visit of visits.filter(isOpen)) {
    const owner = visit.item && byNumber.get(visit.item.of);
    if (hasEnded || owner?.endedAt) Object.assign(visit, { state: "cancelled", task: undefined });
    else if (isPaused && visit.state === "running") visit.state = "paused";
  }
  const last = visits.at(-1);
  if (final?.type === "instance.failed" && last?.type === "end")
    Object.assign(last, { state: "failed", error: final.data.error });
}

/** `abandoned` has the finished visits that a send-back or a join has taken off the live path. */
export function visitsOf(events: InstanceEvent[], abandoned: ReadonlySet<number>): Map<number, Visit> {
  const visits = new Map<number, Visit>();
  for (const event of events) {
    const { visit: id = 0, node = "", time, data, type } = event;
    const visit = visits.get(id);
    if (type === "node.started") {
      const state = nodeTypeOf(data.type).waits ? "waiting" : "running";
      visits.set(id, {
        visit: id,
        node,
        type: data.type,
        branch: data.branch,
        state,
        startedAt: time,
        attempts: 0,
      });
    } else if (type === "item.started") {
      const item = { of: data.of, index: data.index };
      const { type: nodeType = "", branch = "" } = visits.get(item.of) ?? {};
      visits.set(id, {
        visit: id,
        node,
        type: nodeType,
        branch,
        item,
        state: "running",
        startedAt: time,
        attempts: 0,
      });
    } else if (visit) apply(visit, event);
    // In release 0.1.0, a visit under `then: return` took the place of the one before, on a path that stays as it was.
    const replaced =
      visit &&
      "alone" in data &&
      data.alone &&
      [...visits.values()].findLast((one) => one.node === node && !one.item && one !== visit);
    if (replaced) [replaced.state, visit.left] = ["abandoned", replaced.left];
  }
  for (const visit of visits.values())
    if (abandoned.has(visit.item?.of ?? visit.visit) && visit.state === "done") visit.state = "abandoned";
  settle(visits, events);
  return visits;
}

export function traceOf(process: ProcessView, events: InstanceEvent[], visits: Map<number, Visit>): Trace {
  const trace: Trace = { nodes: new Map(), taken: new Map(), sentBack: new Map() };
  for (const { node, state, left, item, title } of visits.values()) {
    if (item) continue;
    trace.nodes.set(node, { state, title, visits: (trace.nodes.get(node)?.visits ?? 0) + 1 });
    trace.latest = node;
    const started = left?.branches ?? [];
    const branches = process.arcs.filter(
      ({ from, kind, label }) => from === node && kind === "branch" && started.includes(label),
    );
    for (const to of left?.to !== undefined ? [left.to] : branches.map((arc) => arc.to)) {
      const key = arcKey(node, to);
      if (trace.taken.get(key) !== "live") trace.taken.set(key, state === "abandoned" ? "abandoned" : "live");
    }
  }
  for (const { type, node: from, data } of events)
    if (type === "routed.back" && from) trace.sentBack.set(arcKey(from, data.to), { from, to: data.to });
  return trace;
}
