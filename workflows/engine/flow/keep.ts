/**
 * Whether an abandoned visit's result still holds. Each visit records a hash of all that it was made from, and a new
 * visit with the same hash takes the result over, as a build system would. Otherwise the old writes are compensated first.
 */

import { citesOf } from "../../context/scope.ts";
import { isValueRef } from "../../contract/files.ts";
import { fingerprint } from "../../contract/hash.ts";
import { type Json, type JsonObject, own } from "../../contract/json.ts";
import { expressionsIn, pathTemplate } from "../../definition/expressions/template.ts";
import type { Node } from "../../definition/schema.ts";
import { listTemplate } from "../../definition/sites.ts";
import { overlaysOf } from "../core/branches.ts";
import { compute, evaluate } from "../core/compute.ts";
import { conflictsRead } from "../core/conflicts.ts";
import { writtenByHandlers } from "../core/handler-writes.ts";
import { filesOf, pathHashOf } from "../core/layers.ts";
import { type Basis, behaviourOf, sharedKeysOf } from "../core/node-behaviour.ts";
import type { Earlier } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { awaitUndo, spanOf } from "../core/undo.ts";
import type { Outcome, Visit } from "../core/work-state.ts";
import { earlierOf, earlierVisits } from "../send-back/earlier.ts";

function isTarget({ working }: Visit): boolean {
  return "_degradationLevel" in working.data;
}

/** The one test of whether something kept may be used: a decision, an answer, a write or a message. */
function stillHolds(earlier: Earlier, visit: Visit, { kind, outlivesRedo }: Basis): boolean {
  if (earlier.inputHash === undefined || earlier.inputHash !== visit.inputHash) return false;
  if (kind === "message" && outlivesRedo) return true;
  if (isTarget(visit) || (kind === "answer" && visit.working.data._feedback)) return false;
  return earlier.mayStand === true || (outlivesRedo === true && !earlier.wasReturned);
}

export function isKeptByItem(node: Node, basis: Basis): boolean {
  return basis.kind === "write" && sharedKeysOf(node).forEach !== undefined;
}

/** What counts besides the templates. */
export function surroundingsOf({ state }: StepContext, visit: Visit, { seesAll, readsFiles }: Basis): Json[] {
  const overlays = overlaysOf(state, visit.branch);
  return [
    ...(seesAll ? [pathHashOf(overlays), ...writtenByHandlers(state)] : []),
    ...(readsFiles ? filesOf(overlays) : []),
  ];
}

/** A `forEach` as a whole is made from its list, and from whatever else its items read. */
function templatesOf(node: Node, { templates, seesAll }: Basis): JsonObject {
  const { forEach } = sharedKeysOf(node);
  if (forEach === undefined) return templates;
  const cited = citesOf(expressionsIn(templates)).filter(([root]) => root !== "item" && root !== "index");
  return { list: seesAll ? null : listTemplate(forEach), cited: cited.map(pathTemplate) };
}

function inputHashOf(ctx: StepContext, visit: Visit, node: Node, basis: Basis): string {
  const kind = basis.kind === "answer" ? "digest" : "fingerprint";
  const hash = String(evaluate(ctx, visit, "basis", { kind, templates: templatesOf(node, basis) }).hash);
  // A variable in dispute still has its old value, and what is shown are the branches' values.
  const conflicts = conflictsRead(overlaysOf(ctx.state, visit.branch), () => citesOf(expressionsIn(basis.templates)));
  const surroundings = [...surroundingsOf(ctx, visit, basis), ...Object.values(conflicts)];
  return surroundings.length > 0 ? fingerprint([hash, surroundings]) : hash;
}

/** The outcome of an earlier visit that still holds. Otherwise undefined, once the visit may do its work. */
export function keptOutcome(ctx: StepContext, visit: Visit, node: Node): Outcome | undefined {
  const { state } = ctx;
  if (visit.isCompared || visit.abandoned) return undefined;
  const basis = behaviourOf(ctx, node).basisOf?.(ctx, node);
  if (!basis) return undefined;
  const isByItem = isKeptByItem(node, basis);
  if (!isByItem && basis.kind !== "read") visit.inputHash ??= inputHashOf(ctx, visit, node, basis);
  const candidates = earlierVisits(state, visit.node);
  const holding = visit.replaces ? undefined : candidates.find((one) => stillHolds(one, visit, basis));
  visit.replaces ??= (holding ?? candidates[0])?.visit;
  const earlier = earlierOf(state, visit);
  if (earlier && stillHolds(earlier, visit, basis)) {
    const outcome = outcomeOf(ctx, visit, node, earlier);
    if (outcome) {
      takeOverWrites(ctx, visit, earlier, basis.kind === "answer" ? "node.reused" : "node.kept");
      return outcome;
    }
  }
  // The items of a `forEach` are compared one by one, once there is a list.
  if (earlier?.mayStand && !(isByItem && earlier.items && !isTarget(visit))) {
    if (basis.kind === "write" || basis.kind === "answer") undoEarlier(ctx, visit, earlier);
    delete earlier.mayStand;
  }
  visit.isCompared = true;
  return undefined;
}

/** Compensates an earlier visit's writes, except those of the items in `sparing`. */
export function undoEarlier(ctx: StepContext, visit: Visit, earlier: Earlier, sparing: Json = []): void {
  awaitUndo(ctx.state, visit, "earlier undone", {
    node: visit.node,
    scope: { spans: [spanOf(earlier)], sparing },
    ifIrreversible: earlier.wasForced ? "leave" : "ask",
  });
}

function outcomeOf(ctx: StepContext, visit: Visit, node: Node, earlier: Earlier): Outcome | undefined {
  const behaviour = behaviourOf(ctx, node);
  const { files, kept } = earlier;
  // It may have been moved into a file only to keep the state small, and a route has to read it.
  const { output = null } = isValueRef(earlier.output)
    ? compute(ctx, visit, "kept output", () => ({ operation: { kind: "copy" }, data: { output: earlier.output } }))
    : earlier;
  const route = behaviour.routeOf ? behaviour.routeOf(node, output) : sharedKeysOf(node).next;
  if (!route) return undefined;
  const change = { ...(files && { files }), ...(kept !== undefined && { kept: { [visit.node]: kept } }) };
  return { ...(behaviour.keptOutcome?.(node, output) ?? { output, next: { route } }), change, isKept: true };
}

/** What still stands of an earlier visit is now this one's: a later send-back past it compensates those writes. */
export function takeOverWrites(
  ctx: StepContext,
  visit: Visit,
  earlier: Earlier,
  type: "node.reused" | "node.kept",
  items?: number,
): void {
  const { calls, tasks } = ctx.state;
  const place = { visit: visit.id, branch: visit.branch };
  const record = emit(ctx, type, { node: visit.node, visit: visit.id }, { from: earlier.visit, items });
  if (!earlier.mayStand) return;
  delete earlier.mayStand;
  record.moves = { from: earlier.visit, ...place };
  visit.hasCalled = true;
  visit.hasWritten = true;
  for (const latest of [own(calls.irreversible, visit.node), own(tasks.lastDecisions, visit.node)])
    if (latest?.visit === earlier.visit) Object.assign(latest, place);
}
