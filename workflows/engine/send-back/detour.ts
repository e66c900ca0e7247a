/** `then: return`: the target runs again alone, in the context that it first had, and work comes back to the sender. */
import { applyChange, flatten, type Overlay } from "../../context/overlay.ts";
import { isEqual, isObject, type JsonObject, mapValues, own } from "../../contract/json.ts";
import { isEnd } from "../../definition/graph.ts";
import type { Edge } from "../../definition/schema.ts";
import type { Detour } from "../core/branch-state.ts";
import { branchOf, commitChange, labelOf, lineage, subtree } from "../core/branches.ts";
import type { Restored } from "../core/effects.ts";
import { historyOf, outputOf, varsOf } from "../core/layers.ts";
import { fireAround, moveTo } from "../core/regions.ts";
import type { Correction } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { once } from "../core/work.ts";
import type { Outcome, SendBack, Visit } from "../core/work-state.ts";
import { correctionChange } from "./corrections.ts";
import { rebuild } from "./rebuild.ts";
import { branchesBehind } from "./targets.ts";

/** Older ones are forgotten: a send-back to before them then restores the answer that was there at the time. */
const MOST_CORRECTIONS = 20;

export function beginDetour(ctx: StepContext, work: SendBack, restored: Restored, sender: Detour["sender"]): void {
  const { state } = ctx;
  const { target } = work;
  const { around, stages, level, working } = rebuild(ctx, work, restored);
  const overlays = [...around, ...stages.map(({ overlay }) => overlay)];
  const context = { ...flatten(overlays), history: historyOf(ctx, overlays) };
  const corrected = state.sendBack.corrections.filter((correction) => correction.target.visit === target.visit);
  const oldVars = varsLeftBy(ctx, work, restored, context);
  working.data._retryCount = Number(working.data._retryCount) + corrected.length;

  const branch = branchOf(state, work.branch);
  state.sendBack.reusableOutputs[target.node] = { visit: target.visit, output: work.feedback.output ?? null };
  branch.detour = { target, context, oldVars, sender };
  branch.at = { kind: "entering", node: target.node, working };
  emit(ctx, "context.restored", { node: target.node }, { branch: labelOf(branch.id), level });
}

/** The variables as the target left them, with every correction since to it or to a step that led to it. */
function varsLeftBy(ctx: StepContext, work: SendBack, { outcome }: Restored, context: Overlay): JsonObject {
  const { node, ...visitRef } = work.target;
  const left = flatten([{ livePath: context.livePath }, { livePath: { [node]: visitRef }, vars: outcome?.vars ?? {} }]);
  const written = Object.keys(left.vars);
  for (const correction of ctx.state.sendBack.corrections.filter(({ seq }) => seq > (outcome?.snapshot ?? 0))) {
    applyChange(left, correctionChange(ctx, work, correction, `what ${node} left`, [left]));
  }
  return Object.fromEntries(Object.entries(left.vars).filter(([name]) => written.includes(name)));
}

/**
 * The action that takes a redone target's answer into the live context and goes back to the sender, or on to the end
 * if a person has changed their decision to one that ends the instance.
 * Undefined when the target sends work further back.
 */
export function planReturn(
  ctx: StepContext,
  visit: Visit,
  outcome: Outcome,
  edge: Edge | undefined,
  writes: JsonObject,
): (() => void) | undefined {
  const { state, definition } = ctx;
  const branch = branchOf(state, visit.branch);
  const { detour } = branch;
  if (!detour) throw new Error(`visit ${visit.id} has no detour`);
  if (edge?.back !== undefined) return undefined;
  const holder = branchesBehind(state, visit).findLast(({ overlay }) => own(overlay.livePath, visit.node));
  const oldOutput = outputOf(holder ? [holder.overlay] : [], visit.node);
  const { output = null } = outcome;
  const changedMind =
    outcome.sender && isObject(output) && isObject(oldOutput) && output.decision !== oldOutput.decision;
  const end = changedMind && edge?.to !== undefined && isEnd(definition, edge.to) ? edge.to : undefined;

  const before = varsOf(definition, [detour.context]);
  const vars = mapValues(writes, (fresh, name) => {
    const was = own(before, name) ?? null;
    return { before: was, old: Object.hasOwn(detour.oldVars, name) ? (detour.oldVars[name] ?? null) : was, fresh };
  });
  const correction: Correction = {
    seq: once(visit, "correction", () => state.journal.written),
    target: detour.target,
    oldOutput,
    output,
    vars,
  };
  const changes = (holder ? subtree(state, holder.id) : []).map((open) => {
    const overlays = lineage(open.id).map((id) => branchOf(state, id).overlay);
    return { open, change: correctionChange(ctx, visit, correction, open.id, overlays) };
  });

  return () => {
    delete branch.detour;
    // Snapshots from here on have the correction in them.
    state.sendBack.corrections = [
      ...state.sendBack.corrections,
      { ...correction, seq: state.journal.written + 1 },
    ].slice(-MOST_CORRECTIONS);
    for (const { open, change } of changes.filter((one) => Object.keys(one.change).length > 0)) {
      commitChange(
        ctx,
        open,
        emit(ctx, "context.corrected", { node: visit.node, visit: visit.id }, { branch: labelOf(open.id) }),
        change,
      );
    }
    if (end !== undefined) {
      moveTo(ctx, branch, end, { previous: visit.node, data: {} });
      return;
    }
    const { node, working } = detour.sender;
    const _changes = isEqual(oldOutput, output) ? [] : [{ node: visit.node, before: oldOutput, after: output }];
    branch.at = { kind: "entering", node, working: { ...working, data: { ...working.data, _changes } } };
    fireAround(ctx, branch);
  };
}
