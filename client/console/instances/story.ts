/** What an instance's events come to: its visits, and its marks on the graph. */

import type { InstanceEvent } from "../../../workflows/contract/events.ts";
import { addUsage, NO_USAGE, type Usage } from "../../../workflows/contract/instance.ts";
import type { Json, JsonObject } from "../../../workflows/contract/json.ts";
import type { ProcessView } from "../../server/read-models/shapes.ts";
import { arcKey, type NodeState, type Trace } from "../graph/graph.tsx";
import { listIn } from "../parts/json-schema.ts";

export interface Visit {
  visit: number;
  node: string;
  type: string;
  branch: string;
  state: NodeState;
  startedAt: string;
  endedAt?: string;
  output?: Json;
  error?: Json;
  reused?: boolean;
  usage: Usage;
  /** For an item of a `forEach`: the visit that it belongs to, and its place in the list. */
  item?: { of: number; index: number };
  /** What went into its latest prompt. */
  report?: JsonObject;
  /** Of its open task. */
  assignees?: string[];
  /** The data of the event with which it left. */
  left?: JsonObject;
}

function apply(visit: Visit, { type, time, data }: InstanceEvent): void {
  if (type === "node.completed" || type === "item.completed")
    Object.assign(visit, { state: "done", endedAt: time, output: data.output, error: undefined, left: data });
  else if (type === "node.failed" || type === "item.failed")
    Object.assign(visit, { state: "failed", error: data.error, left: data });
  else if (type === "node.cancelled" && visit.state !== "failed")
    Object.assign(visit, { state: "abandoned", endedAt: time });
  else if (type === "child.interrupted") visit.state = "waiting";
  else if (type === "child.resumed") visit.state = "running";
  else if (type === "node.reused") visit.reused = true;
  else if (type === "context.selected") visit.report = data;
  else if (type === "model.answered") visit.usage = addUsage(visit.usage, { ...NO_USAGE, ...(data.usage as object) });
  else if (type === "task.opened") {
    visit.assignees = listIn(data.assignees).map(String);
    if (data.kind !== "incident") visit.state = "waiting";
  } else if (type === "task.closed") {
    visit.assignees = undefined;
    if (data.decision !== undefined && data.decision !== "fail")
      Object.assign(visit, { state: "running", error: undefined });
  }
}

/** `abandoned` has the finished visits that a send-back or a join has taken off the live path. */
export function visitsOf(events: InstanceEvent[], abandoned: ReadonlySet<number>): Map<number, Visit> {
  const visits = new Map<number, Visit>();
  for (const event of events) {
    const { visit: id = 0, node = "", time, data } = event;
    const visit = visits.get(id);
    if (event.type === "node.started") {
      const state = data.type === "wait" || data.type === "conversation" ? "waiting" : "running";
      visits.set(id, {
        visit: id,
        node,
        type: String(data.type),
        branch: String(data.branch),
        state,
        startedAt: time,
        usage: NO_USAGE,
      });
    } else if (event.type === "item.started") {
      const item = { of: Number(data.of), index: Number(data.index) };
      const { type = "", branch = "" } = visits.get(item.of) ?? {};
      visits.set(id, { visit: id, node, type, branch, item, state: "running", startedAt: time, usage: NO_USAGE });
    } else if (visit) apply(visit, event);
    const owner = event.type === "model.answered" && visit?.item && visits.get(visit.item.of);
    if (owner) apply(owner, event);
    // Under `then: return` a visit takes the place of the one before, on a path that stays as it was.
    const replaced =
      visit && data.alone && [...visits.values()].findLast((one) => one.node === node && !one.item && one !== visit);
    if (replaced) [replaced.state, visit.left] = ["abandoned", replaced.left];
  }
  for (const visit of visits.values())
    if (abandoned.has(visit.item?.of ?? visit.visit) && visit.state === "done") visit.state = "abandoned";
  return visits;
}

export function traceOf(process: ProcessView, events: InstanceEvent[], visits: Map<number, Visit>): Trace {
  const trace: Trace = { nodes: new Map(), taken: new Map(), sentBack: new Map() };
  for (const { node, state, left, item } of visits.values()) {
    if (item) continue;
    trace.nodes.set(node, { state, visits: (trace.nodes.get(node)?.visits ?? 0) + 1 });
    const started = listIn(left?.branches);
    const branches = process.arcs.filter(
      ({ from, kind, label }) => from === node && kind === "branch" && started.includes(label),
    );
    for (const to of typeof left?.to === "string" ? [left.to] : branches.map((arc) => arc.to)) {
      const key = arcKey(node, to);
      if (trace.taken.get(key) !== "live") trace.taken.set(key, state === "abandoned" ? "abandoned" : "live");
    }
  }
  for (const { type, node: from, data } of events)
    if (type === "routed.back" && from)
      trace.sentBack.set(arcKey(from, String(data.to)), { from, to: String(data.to) });
  return trace;
}
