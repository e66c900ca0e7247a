/** What an instance's events come to: its visits, and its marks on the graph. */

import type { EventData, InstanceEvent } from "../../../workflows/contract/events.ts";
import { addUsage, NO_USAGE, type Usage } from "../../../workflows/contract/instance.ts";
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
  usage: Usage;
  /** For an item of a `forEach`: the visit that it belongs to, and its place in the list. */
  item?: { of: number; index: number };
  /** What went into its latest prompt. */
  report?: EventData<"context.selected">;
  /** Of its open task. */
  assignees?: string[];
  /** Where the work went from it. */
  left?: Pick<EventData<"node.completed">, "to" | "branches">;
}

function apply(visit: Visit, { type, time, data }: InstanceEvent): void {
  const update = (changes: Partial<Visit>): Visit => Object.assign(visit, changes);
  if (type === "node.completed")
    update({ state: "done", endedAt: time, output: data.output, error: undefined, left: data });
  else if (type === "item.completed") update({ state: "done", endedAt: time, error: undefined });
  else if (type === "node.failed") update({ state: "failed", error: data.error, left: data });
  else if (type === "item.failed") update({ state: "failed", error: data.error });
  else if (type === "node.cancelled" && visit.state !== "failed") update({ state: "abandoned", endedAt: time });
  else if (type === "child.interrupted") visit.state = "waiting";
  else if (type === "child.resumed") visit.state = "running";
  else if (type === "node.reused") visit.reused = true;
  else if (type === "node.kept" || type === "tool.kept") visit.kept = true;
  else if (type === "table.decided") visit.ruling = data;
  else if (type === "context.selected") visit.report = data;
  else if (type === "model.answered") visit.usage = addUsage(visit.usage, data.usage);
  else if (type === "task.opened") {
    visit.assignees = data.assignees;
    if (data.kind !== "incident") visit.state = "waiting";
  } else if (type === "task.assigned") visit.assignees = data.assignees;
  else if (type === "task.closed") {
    visit.assignees = undefined;
    if ("decision" in data && data.decision !== "fail") update({ state: "running", error: undefined });
  }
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
        usage: NO_USAGE,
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
        usage: NO_USAGE,
      });
    } else if (visit) apply(visit, event);
    const owner = type === "model.answered" && visit?.item && visits.get(visit.item.of);
    if (owner) apply(owner, event);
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
  return visits;
}

export function traceOf(process: ProcessView, events: InstanceEvent[], visits: Map<number, Visit>): Trace {
  const trace: Trace = { nodes: new Map(), taken: new Map(), sentBack: new Map() };
  for (const { node, state, left, item } of visits.values()) {
    if (item) continue;
    trace.nodes.set(node, { state, visits: (trace.nodes.get(node)?.visits ?? 0) + 1 });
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
