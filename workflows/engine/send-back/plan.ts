/**
 * Deciding whether a send-back may happen, and beginning it. Planning changes nothing: it refuses, or gives an action.
 */

import { StepwellError } from "../../contract/errors.ts";
import { type Json, type JsonObject, own } from "../../contract/json.ts";
import { listed } from "../../contract/text.ts";
import { onwardFrom } from "../../definition/graph.ts";
import type { Branch } from "../core/branch-state.ts";
import { branchOf, isInSpans, isWithin, lineage } from "../core/branches.ts";
import { dropMessages, namesAwaitedBy } from "../core/inbox.ts";
import { outputOf } from "../core/layers.ts";
import { ROOT, type Span, type State, type Target } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { stopBranch, stopOwnWork, withdrawSweeps } from "../core/stop.ts";
import { abandonedWithin, spanOf } from "../core/undo.ts";
import { openVisits } from "../core/waiting.ts";
import { newWork } from "../core/work.ts";
import type { CancelMode, SendBack, Visit } from "../core/work-state.ts";
import { putAside, undecidedVisits } from "./earlier.ts";
import { holderOf, sendBacksUnderWay, spansAfter } from "./targets.ts";
import { beginWalk, standingAt } from "./walk.ts";

export interface SendBackOrder {
  target: Target;
  /** The open visit that it is sent from. An admin need not name one. */
  from: Pick<Visit, "id" | "node"> | undefined;
  returns: boolean;
  force?: boolean | undefined;
  by?: string | undefined;
  comment: Json;
  /** What else `_feedback` has. */
  feedback?: JsonObject | undefined;
  stamps?: JsonObject;
  isForNewData?: true;
}

export function planSendBack(ctx: StepContext, order: SendBackOrder): () => void {
  const { target } = order;
  const spans = spansAfter(target);
  const branch = branchOf(ctx.state, holderOf(target));
  checkNothingIsRedone(ctx.state, branch, spans);
  const irreversible = irreversibleIn(ctx.state, order, spans);
  if (irreversible.length > 0 && !order.force) {
    throw new StepwellError(
      "IRREVERSIBLE",
      `Going back to "${target.node}" would leave ${listed(irreversible)} done, with no compensate. ` +
        `${order.returns ? "" : "Under routeBack with then: return, a write stands if nothing about it changes. "}An admin can send routeBack with force.`,
    );
  }
  return () => begin(ctx, order, branch, spans, irreversible);
}

/** Another send-back may have compensated its target's call already. This one may overtake it only if it redoes that too. */
function checkNothingIsRedone(state: State, branch: Branch, spans: Span[]): void {
  for (const other of sendBacksUnderWay(state).filter(({ abandoned }) => !abandoned)) {
    if (isWithin(other.branch, branch.id) && !isInSpans(spans, other.target))
      throw new StepwellError("BUSY", `"${other.target.node}" is being redone. Send this again when it has finished.`);
  }
}

/** Under `return`, only those that are sure to run again: of the target, the sender, and visits that are still open. */
function irreversibleIn(state: State, order: SendBackOrder, spans: Span[]): string[] {
  const open = openVisits(state).map(({ id, branch }) => spanOf({ visit: id, branch }));
  const again = [...redoneBy(state, order), ...open];
  return Object.entries(state.calls.irreversible)
    .filter(([, call]) => isInSpans(spans, call) && (!order.returns || isInSpans(again, call)))
    .map(([node, { tool }]) => `${tool} (at "${node}")`);
}

/** The target, the sender, and what a send-back that this one overtakes may have compensated already. */
function redoneBy(state: State, { target, from }: SendBackOrder): Span[] {
  const named = [target.visit, ...(from ? [from.id] : [])].map((visit) => spanOf({ branch: ROOT, visit }));
  const overtaken = sendBacksUnderWay(state).filter(({ abandoned }) => !abandoned);
  return [...named, ...overtaken.flatMap(({ redone, spans }) => redone ?? spans)];
}

function begin(ctx: StepContext, order: SendBackOrder, branch: Branch, spans: Span[], forced: string[]): void {
  const { state } = ctx;
  const { target, from, returns, by, comment } = order;
  const cancelMode: CancelMode = order.force ? "awaitRunning" : "awaitAll";
  const reason = `sent back to "${target.node}"`;
  const feedback: JsonObject = { from: from?.node ?? null, by: by ?? null, comment, ...order.feedback };
  if (own(branch.overlay.livePath, target.node)?.visit === target.visit)
    feedback.output = outputOf([branch.overlay], target.node);

  const data = { to: target.node, toVisit: target.visit, then: returns ? "return" : "redo", comment } as const;
  const place = { node: from?.node, visit: from?.id, actor: by };
  emit(ctx, "routed.back", place, forced.length > 0 ? { ...data, notCompensated: forced } : data).abandons = spans;
  const wasForced = order.force === true;
  const redone = redoneBy(state, order);
  const abandonment = { holder: branch.id, spans, returns, wasForced, redone };
  dropMessagesOfWaits(ctx, target, reason);
  if (returns) beginWalk(state, [...standingAt(state), ...(from ? [from.node] : [])], from?.node);
  const loops = putAside(ctx, abandonment);
  if (!returns && undecidedVisits(state).length === 0) delete state.sendBack.walk;
  withdrawSweeps(ctx, reason);
  stopBranch(ctx, branch, reason, cancelMode);
  reopenAround(ctx, branch, reason);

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
    ...(loops && { loops, redone }),
    ...(wasForced && { wasForced }),
    ...(order.isForNewData && { isForNewData: true }),
  };
  state.works[key] = work;
  branch.at = { kind: "busy", work: key };
}

/**
 * A message that was kept for an abandoned wait belongs to the old round, as when a webhook was delivered twice.
 * A wait that has never been entered keeps the messages that came early.
 */
function dropMessagesOfWaits(ctx: StepContext, { node: target }: Target, reason: string): void {
  const { state, definition } = ctx;
  if (state.messages.inbox.length === 0) return;
  const entered = [...onwardFrom(definition, [target])].filter((id) => own(state.flow.visits, id));
  dropMessages(ctx, namesAwaitedBy(ctx, entered), reason);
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

/** Begins a `then: return` that a migration has found under way. One that another has overtaken is dropped. */
export function resumeReturn(ctx: StepContext): void {
  const { sendBack } = ctx.state;
  const [{ target, sender, feedback } = {}, ...others] = sendBack.toResume ?? [];
  if (others.length > 0) sendBack.toResume = others;
  else delete sendBack.toResume;
  if (!target || !sender || !feedback || !ctx.state.branches[holderOf(target)]) return;
  if (sendBacksUnderWay(ctx.state).some(({ abandoned, spans }) => !abandoned && isInSpans(spans, target))) return;
  const by = typeof feedback.by === "string" ? feedback.by : undefined;
  // A sender that has finished by sending the work back is on the live path, and its decision must not be kept.
  const visits = Object.values(ctx.state.branches).map(({ overlay }) => own(overlay.livePath, sender)?.visit ?? 0);
  const order = {
    target,
    from: { id: Math.max(...visits), node: sender },
    returns: true,
    by,
    comment: feedback.comment ?? null,
  };
  begin(ctx, order, branchOf(ctx.state, holderOf(target)), spansAfter(target), []);
}
