/** What a handler does. Planning changes nothing: it refuses, or gives an action. */

import { emptyOverlay } from "../../context/overlay.ts";
import { citesOf } from "../../context/scope.ts";
import { StepwellError } from "../../contract/errors.ts";
import { isEqual, type JsonObject, own, toJson } from "../../contract/json.ts";
import type { Handler } from "../../definition/common/handler-schema.ts";
import { expressionsIn } from "../../definition/expressions/template.ts";
import { isEnd, placementOf } from "../../definition/graph.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { Branch } from "../core/branch-state.ts";
import { branchOf, overlaysOf, parentOf } from "../core/branches.ts";
import { evaluateAt } from "../core/compute.ts";
import { handlerStateOf, writeEverywhere } from "../core/handler-writes.ts";
import type { Operation } from "../core/jobs.ts";
import { varsOf } from "../core/layers.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import { giveUpRegion, moveTo } from "../core/regions.ts";
import { ROOT } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { restartVisit, stopBranch, stopChildrenBeside } from "../core/stop.ts";
import { ALL_WRITES, abandonedWithin, beginUndo, isSweeping, mayHaveWrites } from "../core/undo.ts";
import { openVisits } from "../core/waiting.ts";
import { BLOCKED, isBusy } from "../core/work.ts";
import type { Visit, Work } from "../core/work-state.ts";
import { putOpenVisitAside } from "../send-back/earlier.ts";
import { planSendBack } from "../send-back/plan.ts";
import { backTargets, sendBacksUnderWay } from "../send-back/targets.ts";
import { standingAt } from "../send-back/walk.ts";
import { planChildBeside } from "../tree/call-child.ts";
import { viewpointFor } from "./hearing.ts";

export interface Firing {
  name: string;
  handler: Handler;
  /** The open visit that its `during` names. */
  during: Visit | undefined;
  /** Where its expressions' results are kept meanwhile. */
  work: Work;
  /** Absent for a timer. */
  message?: JsonObject & { actor: string };
}

/** Undefined if its `when` does not hold. */
export function planHandler(ctx: StepContext, firing: Firing): (() => void) | undefined {
  const { state } = ctx;
  const { name, handler, during, work, message } = firing;
  const { when, set = {}, to, back, call, input = {} } = handler;
  // A step that has been judged, and is choosing its route, must not find other values when it has.
  if (openVisits(state).some((visit) => visit.outcome && !visit.fault && isBusy(visit))) throw BLOCKED;
  const viewpoint = viewpointFor(during);
  // The instance goes on while a worker computes, and a result from older variables would overwrite newer ones.
  const moment = `${branchOf(state, ROOT).snapshot} ${branchOf(state, viewpoint.branch).snapshot}`;
  const evaluated = (tag: string, operation: Operation, vars: JsonObject = {}): JsonObject =>
    evaluateAt(ctx, work, viewpoint, `${tag} at ${moment}`, operation, {
      names: toJson({ message }),
      overlay: { ...emptyOverlay(), vars },
    });
  if (when !== undefined && !evaluated("when", { kind: "each", conditions: { when } }).when) return undefined;
  const values = evaluated("set", { kind: "render", templates: set });

  let move: (() => void) | undefined;
  if (to !== undefined) move = planJump(ctx, firing, to);
  if (back !== undefined) move = planBack(ctx, firing, back);
  if (call !== undefined) {
    const given = evaluated("input", { kind: "render", templates: { input } }, values).input ?? null;
    move = planChildBeside(ctx, name, { process: call, input: given });
  }
  return () => {
    const { counts } = handlerStateOf(state);
    counts[name] = (own(counts, name) ?? 0) + 1;
    const written = Object.keys(values);
    const stale = openVisits(state).filter((visit) => showsOlder(ctx, visit, values));
    const data = { name, set: written.length > 0 ? written : undefined, to, back: move && back };
    emit(ctx, "handler.fired", { node: during?.node, visit: during?.id, actor: message?.actor }, data);
    writeEverywhere(ctx, values);
    move?.();
    for (const visit of stale) if (state.works[visit.key] && !visit.abandoned) reopen(ctx, visit, name);
  };
}

/** Whether it asks people to decide on a value that is about to change. */
function showsOlder(ctx: StepContext, visit: Visit, values: JsonObject): boolean {
  const node = nodeOf(ctx.definition, visit.node);
  const basis = behaviourOf(ctx, node).basisOf?.(ctx, node);
  if (basis?.kind !== "decision" || visit.outcome) return false;
  const before = varsOf(ctx.definition, overlaysOf(ctx.state, visit.branch));
  const changed = Object.keys(values).filter((name) => !isEqual(own(before, name) ?? null, values[name]));
  return citesOf(expressionsIn(basis.templates)).some(
    ([root, name]) => root === "vars" && changed.some((one) => one === (name ?? one)),
  );
}

/** Its people stay and its deadlines keep running, so that a sender can shake off neither. */
function reopen(ctx: StepContext, visit: Visit, handler: string): void {
  putOpenVisitAside(ctx, visit);
  restartVisit(ctx, visit, `"${handler}" has changed what it shows`);
}

/** Undefined if the work has not come that far, and so will find the new values by itself. */
function planBack(ctx: StepContext, { handler, message }: Firing, node: string): (() => void) | undefined {
  const open = openVisits(ctx.state).find((visit) => visit.node === node && !visit.abandoned);
  const target = open
    ? { node, visit: open.id, branch: open.branch }
    : backTargets(ctx, undefined).find((one) => one.node === node);
  if (!target) return undefined;
  const returns = handler.then === "return";
  return planSendBack(ctx, { target, from: undefined, returns, by: message?.actor, comment: null, isForNewData: true });
}

/** The branch of `during`, if the target lies in it or is its join. Otherwise all the work goes. */
function branchToMove({ state, definition }: StepContext, during: Visit | undefined, to: string): Branch {
  const { regions } = placementOf(definition);
  const staysInside =
    during &&
    !isEnd(definition, to) &&
    (regions.get(to) === regions.get(during.node) || parentOf(state, during.branch)?.region?.join === to);
  return branchOf(state, staysInside ? during.branch : ROOT);
}

function planJump(ctx: StepContext, { name, handler, during }: Firing, to: string): () => void {
  const { state } = ctx;
  if (sendBacksUnderWay(state).length > 0 || isSweeping(state))
    throw new StepwellError("BUSY", "A send-back is under way. Send this again when it has finished.");
  const branch = branchToMove(ctx, during, to);
  return () => {
    const reason = `"${name}" moved the work to "${to}"`;
    if (!during) handlerStateOf(state).leftAt = standingAt(state);
    // Taking an earlier decision back would undo what the handler has done.
    state.tasks.lastDecisions = {};
    giveUpRegion(ctx, branch);
    stopBranch(ctx, branch, reason, "awaitAll");
    if (!during || handler.compensate) stopChildrenBeside(ctx, reason);
    if (handler.compensate && mayHaveWrites(state)) {
      const awaits = abandonedWithin(state, ROOT).map(({ key }) => key);
      beginUndo(state, ROOT, { node: to, scope: ALL_WRITES, ifIrreversible: "leave", awaits, abandoned: true });
    }
    moveTo(ctx, branch, to, { previous: null, data: {} });
  };
}
