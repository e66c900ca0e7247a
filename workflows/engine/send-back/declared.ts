/** The send-backs that a definition declares, as edges with `back`, and their `max`. */
import type { Overlay } from "../../context/overlay.ts";
import { hasCode, StepwellError } from "../../contract/errors.ts";
import { own } from "../../contract/json.ts";
import type { Edge } from "../../definition/schema.ts";
import { isWithin } from "../core/branches.ts";
import type { State } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { BLOCKED } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import { planSendBack, type SendBackOrder } from "./plan.ts";
import { backTargets, holderOf, noSuchTarget, targetOf } from "./targets.ts";

type Sender = Pick<SendBackOrder, "by" | "comment">;
/** The visits that a join is about to take in from its branches. Without them, those branches are being given up. */
type LivePath = Overlay["livePath"];

function countKey(node: string, edge: Edge): string {
  return `${node}>${edge.back}`;
}

function isSpent(state: State, node: string, edge: Edge): boolean {
  return edge.max !== undefined && (state.sendBack.counts[countKey(node, edge)] ?? 0) >= edge.max;
}

/** A declared send-back that has used up its `max` turns into its `else`, if it has one. */
export function withinMax(state: State, node: string, edge: Edge): Edge {
  return isSpent(state, node, edge) && edge.else !== undefined ? { to: edge.else } : edge;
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
  if (isSpent(state, visit.node, edge)) {
    throw new StepwellError(
      "MAX_SEND_BACKS",
      `"${visit.node}" has sent work back to "${edge.back}" ${edge.max} times, which is its max.`,
    );
  }
  const { back = "" } = edge;
  const coming = back === visit.node ? { visit: visit.id, branch: visit.branch } : own(merged, back);
  const target = coming ? targetOf(back, coming) : backTargets(ctx, visit).find(({ node }) => node === back);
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
    throw hasCode(error, "BUSY") ? BLOCKED : error;
  }
}
