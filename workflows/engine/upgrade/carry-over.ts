/** Gives all that the state holds the new version's ids, and has visits that were leaving take its routes. */
import { mapValues, toJson } from "../../contract/json.ts";
import { plainTitle } from "../../contract/listing.ts";
import { nodeOf } from "../../definition/lookup.ts";
import { errorPolicy } from "../../definition/routes.ts";
import { expireKnowledge } from "../core/knowledge-epoch.ts";
import { behaviourOf, sharedKeysOf } from "../core/node-behaviour.ts";
import type { Upgrade } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { forget } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import {
  renamed,
  renameKept,
  renameKeys,
  renameOverlay,
  renameRegion,
  renameWorking,
  unlessChanged,
} from "./rename.ts";

export function carryOver(ctx: StepContext, upgrade: Upgrade): void {
  const { state } = ctx;
  for (const branch of Object.values(state.branches)) {
    const { at, region } = branch;
    branch.overlay = renameOverlay(upgrade, branch.overlay);
    if (region) branch.region = renameRegion(upgrade, region);
    if (at.kind === "arrived") branch.at = { ...at, previous: renamed(upgrade, at.previous) };
    if (at.kind === "entering")
      branch.at = { ...at, node: renamed(upgrade, at.node), working: renameWorking(upgrade, at.working) };
  }
  for (const work of Object.values(state.works)) {
    if (work.kind === "child") work.node = renamed(upgrade, work.node);
    if (work.kind !== "visit") continue;
    if (upgrade.changed?.includes(work.node)) delete work.inputHash;
    work.node = renamed(upgrade, work.node);
    work.working = renameWorking(upgrade, work.working);
    if (work.outcome) reroute(ctx, work);
  }
  for (const task of state.tasks.open) {
    task.node = renamed(upgrade, task.node);
    if (task.kind !== "human") continue;
    const { title: shown, ...details } = task.details;
    const { title } = nodeOf(ctx.definition, task.node ?? "");
    // A template is evaluated when its task opens, so an open task keeps the title that it has.
    task.details = toJson({ title: title?.includes("{{") ? (shown ?? plainTitle(title)) : title, ...details });
  }
  const { flow, tasks, calls, forEach } = state;
  flow.visits = renameKeys(upgrade, flow.visits);
  flow.visitLimitOffsets = renameKeys(upgrade, flow.visitLimitOffsets);
  tasks.log = renameKeys(upgrade, tasks.log);
  tasks.lastDecisions = renameKeys(upgrade, tasks.lastDecisions);
  calls.irreversible = renameKeys(upgrade, calls.irreversible);
  calls.left = renameKeys(upgrade, calls.left);
  forEach.progress = renameKeys(upgrade, forEach.progress);
  const counts = Object.entries(state.sendBack.counts).map(([edge, count]) => [
    edge
      .split(">")
      .map((id) => renamed(upgrade, id))
      .join(">"),
    count,
  ]);
  state.sendBack.counts = Object.fromEntries(counts);
  const { sendBack } = state;
  const earlier = mapValues(sendBack.earlier, (visits, id) => visits.map((one) => unlessChanged(upgrade, id, one)));
  sendBack.earlier = renameKeys(upgrade, earlier);
  for (const key of ["stops", "senders"] as const)
    if (sendBack.walk) sendBack.walk[key] = sendBack.walk[key].map((id) => renamed(upgrade, id));
  forEach.keyedResults = renameKept(upgrade, forEach.keyedResults);
  const { handlers } = state;
  if (handlers) {
    handlers.written = renameKeys({ renamed: upgrade.vars ?? {} }, handlers.written);
    handlers.reopened = renameKeys(upgrade, handlers.reopened);
    if (handlers.leftAt) handlers.leftAt = handlers.leftAt.map((id) => renamed(upgrade, id));
    for (const timer of Object.values(handlers.timers)) timer.during &&= renamed(upgrade, timer.during);
  }
  const { wish, handedBack, receipts = [] } = state.messages;
  for (const one of [wish, handedBack, ...receipts]) if (one) one.node = renamed(upgrade, one.node);
  state.calls.modelContext = null;
  expireKnowledge(state);
}

/** A visit that has done its work, and was choosing its way on, chooses again. */
function reroute(ctx: StepContext, visit: Visit): void {
  const node = nodeOf(ctx.definition, visit.node);
  const { output = null, error, timedOut } = visit.outcome ?? {};
  const { next, onTimeout } = sharedKeysOf(node);
  const behaviour = behaviourOf(ctx, node);
  let route = behaviour.routeOf ? behaviour.routeOf(node, output) : next;
  if (timedOut && onTimeout) route = onTimeout;
  if (error) {
    const policy = errorPolicy(ctx.definition, visit.node);
    route = typeof policy === "object" ? policy.route : undefined;
  }
  if (visit.outcome && route) visit.outcome.next = { route };
  else delete visit.outcome;
  forget(ctx, visit, visit.leavingTags ?? []);
}
