/** A visit's end: `set`, the choice of route, the HISTORY entry, and the move to what comes next. */

import { entryOf, type VisitEntry } from "../../context/history.ts";
import { type Change, flatten, type Working } from "../../context/overlay.ts";
import { paths } from "../../contract/files.ts";
import { type JsonObject, mapValues, own, toJson } from "../../contract/json.ts";
import { pathTemplate } from "../../definition/expressions/template.ts";
import { edgesOf } from "../../definition/routes.ts";
import type { Edge, Node, Route } from "../../definition/schema.ts";
import { branchOf, commitChange, overlaysOf } from "../core/branches.ts";
import { evaluate, renderAll } from "../core/compute.ts";
import { type Extra, workingLayer } from "../core/layers.ts";
import { sharedKeysOf } from "../core/node-behaviour.ts";
import { closeRegion, giveUpRegion, moveTo, openRegion } from "../core/regions.ts";
import { emit, isoTime, type StepContext, warn } from "../core/step-context.ts";
import { beginEnding, stopDependents } from "../core/stop.ts";
import { forget, leavingTag } from "../core/work.ts";
import type { Outcome, Visit } from "../core/work-state.ts";
import { sinceCorrection } from "../send-back/corrections.ts";
import { planReturn } from "../send-back/detour.ts";
import { planDeclaredBack, withinMax } from "../send-back/plan.ts";
import { planLessons } from "./learn.ts";

/** Everything that can wait or fail comes first, so that the context changes all at once or not at all. */
export function leave(ctx: StepContext, visit: Visit, node: Node, outcome: Outcome): void {
  const { state } = ctx;
  const { output, next, error } = outcome;
  const gained: Change = { ...outcome.change };
  if (error) gained.error = { ...error, node: visit.node };
  const ownOutput = output === undefined ? {} : { [visit.node]: output };
  const extra = (vars: JsonObject): Extra => ({
    names: { output: output ?? null },
    overlay: flatten([gained, { nodes: ownOutput, vars }]),
  });

  const writes =
    error || outcome.timedOut
      ? {}
      : renderAll(ctx, visit, leavingTag(visit, sinceCorrection(state, "set")), node.set ?? {}, extra({}));
  const chosen = "route" in next ? chooseEdge(ctx, visit, next.route, extra(writes)) : undefined;
  const { preserve = [], compress = [] } = sharedKeysOf(node);
  const kept = output === undefined ? [] : preserve;
  const preserved = renderAll(
    ctx,
    visit,
    leavingTag(visit, "preserve"),
    Object.fromEntries(kept.map((field) => [field, fieldTemplate(field)])),
    extra(writes),
  );
  const recordLessons = planLessons(ctx, visit, node, outcome, extra(writes));
  const returning = visit.replaces && planReturn(ctx, visit, outcome, chosen?.edge, writes);
  const sender = outcome.sender ?? { comment: outcome.reason ?? chosen?.why ?? null };
  const goingBack =
    !returning &&
    chosen?.edge.back !== undefined &&
    planDeclaredBack(ctx, visit, chosen.edge, sender, gained.livePath ?? {});

  stopDependents(ctx, visit, "its step was left", "awaitAll");
  recordLessons();
  const branch = branchOf(state, visit.branch);
  const entry = entryOf({
    id: visit.id,
    node: visit.node,
    output,
    preserved,
    compress,
    reasons: [outcome.reason, chosen?.why],
    originalPath: paths.original(state.identity.id, visit.id),
  });
  const record = emit(
    ctx,
    error ? "node.failed" : "node.completed",
    { node: visit.node, visit: visit.id },
    {
      output,
      error,
      set: Object.keys(writes).length > 0 ? Object.keys(writes) : undefined,
      to: returning ? undefined : chosen?.edge.to,
      back: goingBack ? chosen?.edge.back : undefined,
      branches: "branches" in next ? next.branches : undefined,
      timedOut: outcome.timedOut,
      alone: returning ? true : undefined,
    },
  );
  record.working = workingLayer(overlaysOf(state, branch.id), visit.working);
  if (entry.original) record.shortened = true;
  if (!returning) record.onPath = true;
  commitChange(
    ctx,
    branch,
    record,
    returning ? { history: [entry] } : changeOf(ctx, visit, outcome, gained, writes, entry),
  );
  if (outcome.warning) warn(ctx, outcome.warning);
  forget(ctx, visit);
  delete state.works[visit.key];
  delete state.sendBack.reusableOutputs[visit.node];
  if (error) giveUpRegion(ctx, branch);
  else closeRegion(state, branch);

  const previous = output === undefined ? visit.working.previous : visit.node;
  if (goingBack) goingBack();
  else if (returning) returning();
  else if ("ending" in next) beginEnding(ctx, next.ending, "awaitAll");
  else if ("branches" in next) openRegion(ctx, branch, visit.node, next.branches, previous);
  else moveTo(ctx, branch, chosen?.edge.to ?? "", nextWorking(ctx, visit, outcome, previous, chosen?.edge));
}

function fieldTemplate(field: string): string {
  return pathTemplate(field === "output" ? ["output"] : ["output", ...field.split(".")]);
}

function chooseEdge(ctx: StepContext, visit: Visit, route: Route, extra: Extra): { edge: Edge; why?: string } {
  const edges = edgesOf(route);
  const conditions = edges.flatMap(({ when }) => when ?? []);
  const { index = -1, why } =
    conditions.length > 0 ? evaluate(ctx, visit, leavingTag(visit, "route"), { kind: "first", conditions }, extra) : {};
  const edge = edges.at(Number(index));
  if (!edge) throw new Error(`"${visit.node}" has an empty route`);
  const taken = withinMax(ctx.state, visit.node, edge);
  const reasons = [why, taken === edge ? undefined : `already sent back ${edge.max} times`].filter(Boolean);
  return reasons.length > 0 ? { edge: taken, why: reasons.join("; ") } : { edge: taken };
}

function changeOf(
  ctx: StepContext,
  visit: Visit,
  outcome: Outcome,
  gained: Change,
  writes: JsonObject,
  entry: VisitEntry,
): Change {
  const visitRef = { visit: visit.id, branch: visit.branch, ...toJson({ inputHash: outcome.inputHash }) };
  const change: Change = {
    ...gained,
    livePath: { ...gained.livePath, [visit.node]: visitRef },
    history: [...(gained.history ?? []), entry],
  };
  if (Object.keys(writes).length === 0) return change;
  change.vars = { ...gained.vars, ...writes };
  const { unsettled } = flatten(
    [...overlaysOf(ctx.state, visit.branch), gained].map((one) => ({ unsettled: one.unsettled ?? {} })),
  );
  const settled = Object.fromEntries(Object.entries(writes).filter(([name]) => own(unsettled, name)));
  if (Object.keys(settled).length > 0) change.unsettled = { ...gained.unsettled, ...mapValues(settled, () => null) };
  return change;
}

/** A node without an output passes WORKING's `previous` on, and notes there which way it went, as a split does. */
function nextWorking(
  ctx: StepContext,
  visit: Visit,
  outcome: Outcome,
  previous: string | null,
  edge: Edge | undefined,
): Working {
  if (outcome.output !== undefined || outcome.error) return { previous, data: { ...outcome.stamps } };
  const { _mergedConflicts } = visit.working.data;
  return {
    previous,
    data: toJson({ _mergedConflicts, _branch: edge?.to, _branchOrigin: visit.node, _splitTimestamp: isoTime(ctx.now) }),
  };
}
