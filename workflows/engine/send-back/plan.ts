/**
 * Deciding whether a send-back may happen, and beginning it. Planning changes nothing: it refuses, or gives an action.
 */

import type { Overlay } from "../../context/overlay.ts";
import { hasCode, StepwellError } from "../../contract/errors.ts";
import { type Json, type JsonObject, own } from "../../contract/json.ts";
import { listed } from "../../contract/text.ts";
import { formatOf, nodeOf } from "../../definition/lookup.ts";
import type { Edge } from "../../definition/schema.ts";
import type { Branch } from "../core/branch-state.ts";
import { branchOf, isInSpans, isWithin, lineage, subtree } from "../core/branches.ts";
import { outputOf } from "../core/layers.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import type { Span, State, Target } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { abandonedWithin, stopBranch, stopOwnWork } from "../core/stop.ts";
import { BLOCKED, newWork } from "../core/work.ts";
import type { CancelMode, SendBack, Visit } from "../core/work-state.ts";
import { backTargets, holderOf, noSuchTarget, sendBacksUnderWay, spansAfter } from "./targets.ts";

export interface SendBackOrder {
  target: Target;
  /** The open visit that it is sent from. An admin need not name one. */
  from: Visit | undefined;
  returns: boolean;
  force?: boolean | undefined;
  by?: string | undefined;
  comment: Json;
  stamps?: JsonObject;
}

export function planSendBack(ctx: StepContext, order: SendBackOrder): () => void {
  const { target, from, returns } = order;
  const spans = returns ? spansOfReturn(order) : spansAfter(target);
  if (returns) checkReturn(ctx, order);
  const branch = branchOf(ctx.state, returns && from ? from.branch : holderOf(target));
  checkNothingIsRedone(ctx.state, order, branch, spans);
  const irreversible = irreversibleIn(ctx, spans);
  if (irreversible.length > 0 && !order.force) {
    throw new StepwellError(
      "IRREVERSIBLE",
      `Going back to "${target.node}" would leave ${listed(irreversible)} done, with no compensate. An admin can send routeBack with force.`,
    );
  }
  return () => begin(ctx, order, branch, spans, irreversible);
}

/** The sender's visit starts again too, so a call that it has under way must be undone like the target's. */
function spansOfReturn({ target, from }: SendBackOrder): Span[] {
  const only = (branch: string, visit: number): Span => ({ branch, from: visit, to: visit });
  return [only(target.branch, target.visit), ...(from ? [only(from.branch, from.id)] : [])];
}

function checkReturn(ctx: StepContext, { target, from }: SendBackOrder): void {
  const refuse = (why: string): never => {
    throw new StepwellError("INVALID_TARGET", `then: return ${why}.`);
  };
  if (!from) refuse("needs a task to return to");
  if (from && (from.replaces || branchOf(ctx.state, from.branch).region))
    refuse(`cannot come back to "${from.node}" now. Use redo`);
  if (formatOf(nodeOf(ctx.definition, target.node)).onlyRoutes) {
    refuse(`needs a target that does work, and "${target.node}" only routes`);
  }
  if (!backTargets(ctx, from).some(({ visit }) => visit === target.visit))
    refuse(`goes only to the latest visit of "${target.node}"`);
}

/** A step that is being redone has had its call compensated. It must not be left out, nor be run twice. */
function checkNothingIsRedone(state: State, { target, returns }: SendBackOrder, branch: Branch, spans: Span[]): void {
  const underWay = [
    ...sendBacksUnderWay(state).filter(({ abandoned }) => !abandoned),
    ...Object.values(state.branches).flatMap(({ id, detour }) => (detour ? { branch: id, target: detour.target } : [])),
  ];
  for (const other of underWay) {
    const clashes = returns
      ? other.target.visit === target.visit
      : isWithin(other.branch, branch.id) && !isInSpans(spans, other.target);
    if (clashes)
      throw new StepwellError("BUSY", `"${other.target.node}" is being redone. Send this again when it has finished.`);
  }
}

function irreversibleIn({ state }: StepContext, spans: Span[]): string[] {
  return Object.entries(state.calls.irreversible)
    .filter(([, call]) => isInSpans(spans, call))
    .map(([node, { tool }]) => `${tool} (at "${node}")`);
}

function begin(ctx: StepContext, order: SendBackOrder, branch: Branch, spans: Span[], forced: string[]): void {
  const { state } = ctx;
  const { target, from, returns, by, comment } = order;
  const cancelMode: CancelMode = order.force ? "awaitRunning" : "awaitAll";
  const reason = `sent back to "${target.node}"`;
  const holder = branchOf(state, holderOf(target));
  const feedback: JsonObject = { from: from?.node ?? null, by: by ?? null, comment };
  if (own(holder.overlay.livePath, target.node)?.visit === target.visit)
    feedback.output = outputOf([holder.overlay], target.node);

  const data = { to: target.node, toVisit: target.visit, then: returns ? "return" : "redo", comment } as const;
  const place = { node: from?.node, visit: from?.id, actor: by };
  const record = emit(ctx, "routed.back", place, forced.length > 0 ? { ...data, notCompensated: forced } : data);
  if (returns) stopOwnWork(ctx, branch, reason, cancelMode);
  else {
    record.abandons = spans;
    keepReusableOutputs(ctx, branch, spans);
    state.sendBack.corrections = state.sendBack.corrections.filter(
      (correction) => !isInSpans(spans, correction.target),
    );
    stopBranch(ctx, branch, reason, cancelMode);
    reopenAround(ctx, branch, reason);
  }

  const awaits = abandonedWithin(state, branch.id).map(({ key }) => key);
  const key = `b${++state.counters.sendBack}`;
  const work: SendBack = {
    ...newWork(key, branch.id),
    kind: "sendBack",
    target,
    spans,
    feedback,
    awaits,
    stamps: order.stamps ?? {},
  };
  if (returns && from) work.sender = { node: from.node, working: from.working };
  state.works[key] = work;
  branch.at = { kind: "busy", work: key };
}

/** A form comes back filled in, and a model's answer is reused if its input turns out the same. */
function keepReusableOutputs(ctx: StepContext, branch: Branch, spans: Span[]): void {
  const { state, definition } = ctx;
  for (const { overlay } of subtree(state, branch.id)) {
    for (const [node, visitRef] of Object.entries(overlay.livePath)) {
      const { visit, inputHash } = visitRef;
      if (!isInSpans(spans, visitRef) || !(inputHash || behaviourOf(ctx, nodeOf(definition, node)).asksPerson))
        continue;
      state.sendBack.reusableOutputs[node] = {
        visit,
        output: outputOf([overlay], node),
        ...(inputHash && { inputHash }),
      };
    }
  }
}

/** A branch that had arrived is at work again, so a join that had begun must wait for it once more. */
function reopenAround(ctx: StepContext, branch: Branch, reason: string): void {
  for (const outer of lineage(branch.id)
    .slice(0, -1)
    .map((id) => branchOf(ctx.state, id))) {
    stopOwnWork(ctx, outer, reason, "awaitAll");
    outer.at = { kind: "parallel" };
  }
}

type Sender = Pick<SendBackOrder, "by" | "comment">;
/** The visits that a join is about to take in from its branches. Without them, those branches are being given up. */
type LivePath = Overlay["livePath"];

function countKey(node: string, edge: Edge): string {
  return `${node}>${edge.back}`;
}

/** A declared send-back that has used up its `max` turns into its `else`, if it has one. */
export function withinMax(state: State, node: string, edge: Edge): Edge {
  const isSpent = edge.max !== undefined && (state.sendBack.counts[countKey(node, edge)] ?? 0) >= edge.max;
  return isSpent && edge.else !== undefined ? { to: edge.else } : edge;
}

/** Refuses a declared send-back that cannot happen, or gives the action that begins it. */
export function planEdgeBack(
  ctx: StepContext,
  visit: Visit,
  edge: Edge,
  sender: Sender,
  merged: LivePath = {},
): () => void {
  const { state } = ctx;
  const key = countKey(visit.node, edge);
  if (edge.max !== undefined && (state.sendBack.counts[key] ?? 0) >= edge.max) {
    throw new StepwellError(
      "MAX_SEND_BACKS",
      `"${visit.node}" has sent work back to "${edge.back}" ${edge.max} times, which is its max.`,
    );
  }
  const { back = "" } = edge;
  const coming =
    back === visit.node ? (visit.replaces ?? { visit: visit.id, branch: visit.branch }) : own(merged, back);
  const target = coming ? { ...coming, node: back } : backTargets(ctx, visit).find(({ node }) => node === back);
  if (!target || (!coming && isWithin(holderOf(target), visit.branch) && holderOf(target) !== visit.branch))
    throw noSuchTarget(ctx, visit, back);
  const start = planSendBack(ctx, { target, from: visit, returns: edge.then === "return", ...sender });
  return () => {
    state.sendBack.counts[key] = (state.sendBack.counts[key] ?? 0) + 1;
    start();
  };
}

/** The same for a visit that is leaving. No sender could try again after `BUSY`, so the visit waits instead. */
export function planDeclaredBack(
  ctx: StepContext,
  visit: Visit,
  edge: Edge,
  sender: Sender,
  merged: LivePath,
): () => void {
  try {
    return planEdgeBack(ctx, visit, edge, sender, merged);
  } catch (error) {
    throw hasCode(error, "BUSY") && !visit.replaces ? BLOCKED : error;
  }
}
