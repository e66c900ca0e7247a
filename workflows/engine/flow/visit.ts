/** A visit on the live path: how it is entered, and its part in the lifecycle that it shares with items. */

import type { Working } from "../../context/overlay.ts";
import { type Failure, StepwellError } from "../../contract/errors.ts";
import { fingerprint } from "../../contract/hash.ts";
import { isObject, own, toJson } from "../../contract/json.ts";
import { nodeOf } from "../../definition/lookup.ts";
import { errorPolicy } from "../../definition/routes.ts";
import type { Node } from "../../definition/schema.ts";
import { citedBy, decidingSites } from "../../definition/sites.ts";
import { callInDoubt } from "../calls/call-tool.ts";
import type { Branch, Position } from "../core/branch-state.ts";
import { branchOf, childId, commitChange, labelOf, overlaysOf } from "../core/branches.ts";
import { conflictsRead, resolveFirst } from "../core/conflicts.ts";
import type { Checkpoint } from "../core/journal.ts";
import { pathHashOf, workingLayer } from "../core/layers.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import type { State } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { beginEnding, removeWork } from "../core/stop.ts";
import { forget, once, openVisit, recall } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import { earlierVisits } from "../send-back/earlier.ts";
import { stampsOnReturn } from "../send-back/walk.ts";
import { askBeforeNode } from "../services/hooks.ts";
import { fansOut, hasFailedItem, performEach } from "./each.ts";
import { injectKnowledge } from "./inject-knowledge.ts";
import { keptOutcome } from "./keep.ts";
import { leave } from "./leave.ts";
import type { VisitRole } from "./visit-role.ts";

/** A send-back's comment stops at the first agent or person on its way. The reason of a check is only for one who answered. */
function workingOnEntry(ctx: StepContext, node: string, working: Working): Working {
  const { passing, previous } = working;
  const data = { ...working.data, ...stampsOnReturn(ctx.state, node) };
  if (!passing || !behaviourOf(ctx, nodeOf(ctx.definition, node)).takesFeedback) return { ...working, data };
  const [earlier] = earlierVisits(ctx.state, node);
  const said = isObject(passing._feedback) ? passing._feedback : {};
  if (said.by === null && !earlier) return { previous, data };
  return { previous, data: { ...data, ...passing, _feedback: { ...said, output: earlier?.output ?? null } } };
}

export function enter(ctx: StepContext, branch: Branch, at: Extract<Position, { kind: "entering" }>): void {
  const { state } = ctx;
  const { node, since } = at;
  const working = workingOnEntry(ctx, node, at.working);
  const visit = openVisit(state, branch.id, { node, working, ...toJson({ since }) });
  state.flow.visits[node] = (own(state.flow.visits, node) ?? 0) + 1;
  branch.at = { kind: "busy", work: visit.key };
  const data = { type: nodeOf(ctx.definition, node).type, branch: labelOf(branch.id) };
  const record = emit(ctx, "node.started", { node, visit: visit.id }, data);
  record.checkpoint = checkpointOf(state, branch, working);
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

export const PATH_VISIT: VisitRole = {
  noun: "step",
  messageChars: 2000,

  perform(ctx, visit, node) {
    if (visit.outcome) return visit.outcome;
    checkEntry(ctx, visit, node);
    visit.outcome =
      keptOutcome(ctx, visit, node) ??
      (fansOut(node) ? performEach(ctx, visit, node) : behaviourOf(ctx, node).perform(ctx, visit, node));
    return visit.outcome;
  },

  complete(ctx, visit, node, outcome) {
    if (visit.abandoned) removeWork(ctx, visit, "its tool finished after the work was withdrawn");
    else leave(ctx, visit, node, outcome);
  },

  fail,

  incidentOf(ctx, visit, node) {
    const behaviour = behaviourOf(ctx, node);
    const form = fansOut(node) ? undefined : behaviour.skipForm?.(node);
    return { canSkip: behaviour.skip !== undefined, form, details: callInDoubt(visit) };
  },

  resume({ state }, visit, fault) {
    if (fault.code === "MAX_VISITS")
      state.flow.visitLimitOffsets[visit.node] = (own(state.flow.visits, visit.node) ?? 1) - 1;
  },

  skip(ctx, visit, skipped, reply, fault) {
    if (!skipped) throw new Error(`"${visit.node}" cannot be skipped`);
    forget(ctx, visit);
    // What an admin says of a write stands for that write. Any other skipped step is tried again in the next round.
    const node = nodeOf(ctx.definition, visit.node);
    if (behaviourOf(ctx, node).basisOf?.(ctx, node).kind !== "write") delete visit.inputHash;
    visit.outcome = { ...skipped, reason: `skipped by ${reply.by} after ${fault.code}` };
  },
};

function checkEntry(ctx: StepContext, visit: Visit, node: Node): void {
  if (visit.entryChecked) return;
  const most = mostVisits(ctx, visit);
  if (countedVisits(ctx.state, visit.node) > most) {
    throw new StepwellError("MAX_VISITS", `"${visit.node}" has been entered more than ${most} times (maxVisits)`);
  }
  if (!recall(visit, "allowed")) askBeforeNode(ctx, visit);
  once(visit, "allowed", () => true);
  settleConflicts(ctx, visit, node);
  // A send-back to this visit must find the knowledge that it had, so its checkpoint moves past the look-up.
  const injected = injectKnowledge(ctx, visit, node);
  if (injected) injected.checkpoint = checkpointOf(ctx.state, branchOf(ctx.state, visit.branch), visit.working);
  visit.entryChecked = true;
}

function settleConflicts(ctx: StepContext, visit: Visit, node: Node): void {
  const overlays = overlaysOf(ctx.state, visit.branch);
  const change = resolveFirst(
    ctx,
    visit,
    conflictsRead(overlays, () => citedBy(decidingSites(node))),
  );
  if (!change) return;
  const data = { branch: labelOf(visit.branch), variables: Object.keys(change.vars) };
  const record = emit(ctx, "context.resolved", { node: visit.node, visit: visit.id }, data);
  const pathHash = fingerprint([pathHashOf(overlays), change.vars]);
  commitChange(ctx, branchOf(ctx.state, visit.branch), record, { ...change, pathHash });
}

function mostVisits({ definition, state }: StepContext, { node }: Visit): number {
  return nodeOf(definition, node).maxVisits ?? state.settings.limits.maxVisits;
}

function countedVisits(state: State, node: string): number {
  return (own(state.flow.visits, node) ?? 0) - (own(state.flow.visitLimitOffsets, node) ?? 0);
}

function fail(ctx: StepContext, visit: Visit, node: Node, error: Failure): void {
  const { needsPerson } = visit;
  const isUnknown = error.code === "OUTCOME_UNKNOWN";
  let policy =
    needsPerson || !mayLeaveByError(ctx, visit, error) ? "incident" : errorPolicy(ctx.definition, visit.node);
  // `onItemError: fail` fails the instance, unless the definition says what else to do.
  const isUnstated = (node.onError ?? ctx.definition.onError) === undefined;
  if (isUnstated && !needsPerson && hasFailedItem(visit)) policy = "fail";
  if (typeof policy === "object" && !visit.abandoned) {
    forget(ctx, visit);
    visit.outcome = { next: policy, error, reason: `failed with ${error.code}: ${error.message}` };
    return;
  }
  emit(ctx, "node.failed", { node: visit.node, visit: visit.id }, { error });
  if (visit.abandoned && !isUnknown) removeWork(ctx, visit, "its tool failed after the work was withdrawn");
  else if (policy === "fail") beginEnding(ctx, { status: "failed", error }, "awaitAll");
  else visit.fault = error;
}

/** An error route must not become a way around a bound, nor go on as if a write that was made had failed. */
function mayLeaveByError(ctx: StepContext, visit: Visit, error: Failure): boolean {
  if (errorPolicy(ctx.definition, visit.node) === "fail") return true;
  if (visit.outcome && (visit.outcome.error || visit.hasWritten)) return false;
  return error.code !== "MAX_VISITS" || countedVisits(ctx.state, visit.node) <= 2 * mostVisits(ctx, visit);
}
