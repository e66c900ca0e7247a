/** A visit from entry to outcome, and what happens when it fails. */

import type { Working } from "../../context/overlay.ts";
import { type Failure, failureOf, isStepwellError, StepwellError } from "../../contract/errors.ts";
import { own, toJson } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import { nodeOf } from "../../definition/lookup.ts";
import { errorPolicy } from "../../definition/routes.ts";
import type { Node } from "../../definition/schema.ts";
import { behaviourOf } from "../../nodes/table.ts";
import { branchOf, childId, labelOf, overlaysOf } from "../core/branches.ts";
import { decideIncident } from "../core/incidents.ts";
import type { Checkpoint } from "../core/journal.ts";
import { workingLayer } from "../core/layers.ts";
import type { Branch, State, Visit } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { beginEnding, removeWork } from "../core/stop.ts";
import { withdrawTasks } from "../core/tasks.ts";
import { forget, forgetFailures, newWork, once, recall } from "../core/work.ts";
import { askBeforeNode } from "../services/hooks.ts";
import { fansOut, hasFailedItem, performEach } from "./each.ts";
import { injectKnowledge } from "./inject-knowledge.ts";
import { leave } from "./leave.ts";

export function enter(ctx: StepContext, branch: Branch, node: string, working: Working): void {
  const { state } = ctx;
  const id = ++state.counters.visit;
  const visit: Visit = { ...newWork(`v${id}`, branch.id), kind: "visit", id, node, working, ephemeral: {}, data: {} };
  if (branch.detour) visit.replaces = branch.detour.target;
  state.works[visit.key] = visit;
  state.visits[node] = (own(state.visits, node) ?? 0) + 1;
  branch.at = { kind: "busy", work: visit.key };
  const data = { type: nodeOf(ctx.definition, node).type, branch: labelOf(branch.id) };
  const record = emit(ctx, "node.started", { node, visit: id }, data);
  record.mark = checkpointOf(state, branch, working);
  record.working = workingLayer(overlaysOf(state, branch.id), working);
}

function checkpointOf(state: State, { id, snapshot, region }: Branch, working: Working): Checkpoint {
  if (!region) return { branch: id, snapshot, working };
  const arrivals = region.branches.map((name) => {
    const child = branchOf(state, childId(id, name));
    return [name, { snapshot: child.snapshot, previous: child.at.kind === "arrived" ? child.at.previous : null }];
  });
  return { branch: id, snapshot, working, region: { ...region, arrivals: Object.fromEntries(arrivals) } };
}

export function advanceVisit(ctx: StepContext, visit: Visit): void {
  const node = nodeOf(ctx.definition, visit.node);
  if (visit.fault) {
    settleIncident(ctx, visit, node, visit.fault);
    return;
  }
  try {
    if (!visit.outcome) checkEntry(ctx, visit, node);
    visit.outcome ??= fansOut(node) ? performEach(ctx, visit, node) : behaviourOf(node).perform(ctx, visit, node);
    if (visit.abandoned) removeWork(ctx, visit, "its tool finished after the work was withdrawn");
    else leave(ctx, visit, node, visit.outcome);
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    fail(ctx, visit, failureOf(error));
  }
}

function checkEntry(ctx: StepContext, visit: Visit, node: Node): void {
  if (visit.admitted) return;
  const most = node.maxVisits ?? ctx.state.settings.limits.maxVisits;
  if (countedVisits(ctx.state, visit.node) > most) {
    throw new StepwellError("MAX_VISITS", `"${visit.node}" has been entered more than ${most} times (maxVisits)`);
  }
  if (!recall(visit, "allowed")) askBeforeNode(ctx, visit);
  once(visit, "allowed", () => true);
  // A send-back to this visit must find the knowledge that it had, so its mark moves past the look-up.
  const injected = injectKnowledge(ctx, visit, node);
  if (injected) injected.mark = checkpointOf(ctx.state, branchOf(ctx.state, visit.branch), visit.working);
  visit.admitted = true;
}

function countedVisits(state: State, node: string): number {
  return (own(state.visits, node) ?? 0) - (own(state.forgiven, node) ?? 0);
}

function fail(ctx: StepContext, visit: Visit, failure: Failure): void {
  const error = { code: failure.code, message: excerpt(failure.message, 2000) };
  const isUnknown = error.code === "OUTCOME_UNKNOWN";
  withdrawTasks(ctx, visit, "the step failed");
  forget(ctx, visit, Object.keys(visit.waiting));
  let policy = isUnknown || !mayLeaveByError(ctx, visit, error) ? "incident" : errorPolicy(ctx.definition, visit.node);
  // `onItemError: fail` fails the instance, unless the definition says what else to do.
  const isUnstated = (nodeOf(ctx.definition, visit.node).onError ?? ctx.definition.onError) === undefined;
  if (isUnstated && hasFailedItem(visit)) policy = "fail";
  if (typeof policy === "object" && !visit.abandoned) {
    forget(ctx, visit);
    visit.outcome = { next: policy, error, reason: `failed with ${error.code}: ${error.message}` };
    return;
  }
  emit(ctx, "node.failed", { node: visit.node, visit: visit.id }, { error });
  if (visit.abandoned && !isUnknown) removeWork(ctx, visit, "its tool failed after the work was withdrawn");
  else if (policy === "fail") beginEnding(ctx, { status: "failed", error }, "all");
  else visit.fault = error;
}

/** An error route must not become a way around a bound, or around the step that somebody is waiting to see redone. */
function mayLeaveByError(ctx: StepContext, visit: Visit, error: Failure): boolean {
  if (errorPolicy(ctx.definition, visit.node) === "fail") return true;
  if (visit.outcome?.error || visit.replaces) return false;
  const most = nodeOf(ctx.definition, visit.node).maxVisits ?? ctx.state.settings.limits.maxVisits;
  return error.code !== "MAX_VISITS" || countedVisits(ctx.state, visit.node) <= 2 * most;
}

function settleIncident(ctx: StepContext, visit: Visit, node: Node, fault: Failure): void {
  const behaviour = behaviourOf(node);
  const form = fansOut(node) ? undefined : behaviour.skipForm?.(node);
  const reply = decideIncident(ctx, visit, fault, {
    node: visit.node,
    visit: visit.id,
    canSkip: behaviour.skip !== undefined,
    details: toJson({ title: node.title, forms: form && { skip: form } }),
  });
  if (!reply) return;
  if (fault.code === "MAX_VISITS") ctx.state.forgiven[visit.node] = (own(ctx.state.visits, visit.node) ?? 1) - 1;
  if (reply.decision === "retry") {
    forgetFailures(ctx, visit);
    return;
  }
  const skipped = behaviour.skip?.(ctx, visit, node, reply.data, reply.by);
  if (!skipped) throw new Error(`a ${node.type} cannot be skipped`);
  forget(ctx, visit);
  visit.outcome = { ...skipped, reason: `skipped by ${reply.by} after ${fault.code}` };
}
