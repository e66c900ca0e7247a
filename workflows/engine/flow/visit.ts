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
import type { Mark } from "../core/journal.ts";
import { workingLayer } from "../core/layers.ts";
import type { Branch, State, Visit } from "../core/state.ts";
import { emit, type Run } from "../core/step-context.ts";
import { beginEnding, removeWork } from "../core/stop.ts";
import { withdrawTasks } from "../core/tasks.ts";
import { forget, forgetFailures, newWork, once, recall } from "../core/work.ts";
import { askBeforeNode } from "../services/hooks.ts";
import { fansOut, hasFailedItem, performEach } from "./each.ts";
import { injectKnowledge } from "./inject-knowledge.ts";
import { leave } from "./leave.ts";

export function enter(run: Run, branch: Branch, node: string, working: Working): void {
  const { state } = run;
  const id = ++state.counters.visit;
  const visit: Visit = { ...newWork(`v${id}`, branch.id), kind: "visit", id, node, working, ephemeral: {}, data: {} };
  if (branch.detour) visit.replaces = branch.detour.target;
  state.works[visit.key] = visit;
  state.visits[node] = (own(state.visits, node) ?? 0) + 1;
  branch.at = { kind: "busy", work: visit.key };
  const data = { type: nodeOf(run.definition, node).type, branch: labelOf(branch.id) };
  const record = emit(run, "node.started", { node, visit: id }, data);
  record.mark = markOf(state, branch, working);
  record.working = workingLayer(overlaysOf(state, branch.id), working);
}

function markOf(state: State, { id, snapshot, region }: Branch, working: Working): Mark {
  if (!region) return { branch: id, snapshot, working };
  const arrivals = region.branches.map((name) => {
    const child = branchOf(state, childId(id, name));
    return [name, { snapshot: child.snapshot, previous: child.at.kind === "arrived" ? child.at.previous : null }];
  });
  return { branch: id, snapshot, working, region: { ...region, arrivals: Object.fromEntries(arrivals) } };
}

export function advanceVisit(run: Run, visit: Visit): void {
  const node = nodeOf(run.definition, visit.node);
  if (visit.fault) {
    settleIncident(run, visit, node, visit.fault);
    return;
  }
  try {
    if (!visit.outcome) admit(run, visit, node);
    visit.outcome ??= fansOut(node) ? performEach(run, visit, node) : behaviourOf(node).perform(run, visit, node);
    if (visit.abandoned) removeWork(run, visit, "its tool finished after the work was withdrawn");
    else leave(run, visit, node, visit.outcome);
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    fail(run, visit, failureOf(error));
  }
}

function admit(run: Run, visit: Visit, node: Node): void {
  if (visit.admitted) return;
  const most = node.maxVisits ?? run.state.settings.limits.maxVisits;
  if (countedVisits(run.state, visit.node) > most) {
    throw new StepwellError("MAX_VISITS", `"${visit.node}" has been entered more than ${most} times (maxVisits)`);
  }
  if (!recall(visit, "allowed")) askBeforeNode(run, visit);
  once(visit, "allowed", () => true);
  // A send-back to this visit must find the knowledge that it had, so its mark moves past the look-up.
  const injected = injectKnowledge(run, visit, node);
  if (injected) injected.mark = markOf(run.state, branchOf(run.state, visit.branch), visit.working);
  visit.admitted = true;
}

function countedVisits(state: State, node: string): number {
  return (own(state.visits, node) ?? 0) - (own(state.forgiven, node) ?? 0);
}

function fail(run: Run, visit: Visit, failure: Failure): void {
  const error = { code: failure.code, message: excerpt(failure.message, 2000) };
  const isUnknown = error.code === "OUTCOME_UNKNOWN";
  withdrawTasks(run, visit, "the step failed");
  forget(run, visit, Object.keys(visit.waiting));
  let policy = isUnknown || !mayLeaveByError(run, visit, error) ? "incident" : errorPolicy(run.definition, visit.node);
  // `onItemError: fail` fails the instance, unless the definition says what else to do.
  const isUnstated = (nodeOf(run.definition, visit.node).onError ?? run.definition.onError) === undefined;
  if (isUnstated && hasFailedItem(visit)) policy = "fail";
  if (typeof policy === "object" && !visit.abandoned) {
    forget(run, visit);
    visit.outcome = { next: policy, error, reason: `failed with ${error.code}: ${error.message}` };
    return;
  }
  emit(run, "node.failed", { node: visit.node, visit: visit.id }, { error });
  if (visit.abandoned && !isUnknown) removeWork(run, visit, "its tool failed after the work was withdrawn");
  else if (policy === "fail") beginEnding(run, { status: "failed", error }, "all");
  else visit.fault = error;
}

/** An error route must not become a way around a bound, or around the step that somebody is waiting to see redone. */
function mayLeaveByError(run: Run, visit: Visit, error: Failure): boolean {
  if (errorPolicy(run.definition, visit.node) === "fail") return true;
  if (visit.outcome?.error || visit.replaces) return false;
  const most = nodeOf(run.definition, visit.node).maxVisits ?? run.state.settings.limits.maxVisits;
  return error.code !== "MAX_VISITS" || countedVisits(run.state, visit.node) <= 2 * most;
}

function settleIncident(run: Run, visit: Visit, node: Node, fault: Failure): void {
  const behaviour = behaviourOf(node);
  const form = fansOut(node) ? undefined : behaviour.skipForm?.(node);
  const reply = decideIncident(run, visit, fault, {
    node: visit.node,
    visit: visit.id,
    canSkip: behaviour.skip !== undefined,
    details: toJson({ title: node.title, forms: form && { skip: form } }),
  });
  if (!reply) return;
  if (fault.code === "MAX_VISITS") run.state.forgiven[visit.node] = (own(run.state.visits, visit.node) ?? 1) - 1;
  if (reply.decision === "retry") {
    forgetFailures(run, visit);
    return;
  }
  const skipped = behaviour.skip?.(run, visit, node, reply.data, reply.by);
  if (!skipped) throw new Error(`a ${node.type} cannot be skipped`);
  forget(run, visit);
  visit.outcome = { ...skipped, reason: `skipped by ${reply.by} after ${fault.code}` };
}
