/** Turns what a restore loaded into the overlays to go on with. Nothing is installed here. */

import { summarize } from "../../context/history.ts";
import { emptyOverlay, flatten, type Overlay, type Working } from "../../context/overlay.ts";
import { own } from "../../contract/json.ts";
import { nodeOf } from "../../definition/lookup.ts";
import { branchOf, childId, historyBudget, isInSpans, isWithin } from "../core/branches.ts";
import type { Recovered, Restored } from "../core/effects.ts";
import { withLaterWrites } from "../core/handler-writes.ts";
import type { Checkpoint } from "../core/journal.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import { type StepContext, warn } from "../core/step-context.ts";
import type { SendBack } from "../core/work-state.ts";
import { holderOf, spansAfter, stagesOf } from "./targets.ts";

export interface Rebuilt {
  stages: { branch: string; checkpoint: Checkpoint; overlay: Overlay; siblings: Record<string, Overlay> }[];
  level: 1 | 2 | 3;
  /** The target's WORKING for its new visit. */
  working: Working;
}

export function rebuild(ctx: StepContext, work: SendBack, restored: Restored): Rebuilt {
  const ids = stagesOf(work.target);
  let level: Rebuilt["level"] = 1;
  const ready = (recovered: Recovered, branch: string, depth: number): Overlay => {
    if (recovered.level > level) level = recovered.level;
    const overlay = recovered.level === 3 ? salvage(ctx, work, recovered, branch, depth) : flatten([recovered.overlay]);
    return withLaterWrites(ctx.state, overlay, branch, recovered.level === 3 ? 0 : recovered.snapshot);
  };
  const stages = restored.stages.map(({ checkpoint, own: recovered, siblings }, depth) => {
    const branch = ids[depth] ?? "";
    const overlay = ready(recovered, branch, depth);
    const others = Object.entries(siblings).map(([name, sibling]) => [
      name,
      ready(sibling, childId(branch, name), depth + 1),
    ]);
    return { branch, checkpoint, overlay, siblings: Object.fromEntries(others) };
  });
  return { stages, level, working: workingFor(ctx, work, restored, level) };
}

function workingFor(ctx: StepContext, work: SendBack, restored: Restored, level: Rebuilt["level"]): Working {
  const { previous = null, data = {} } = restored.stages.at(-1)?.checkpoint.working ?? {};
  const { _reconstructed, _retractedBy, _changes, ...kept } = data;
  // The target does the same round again. What a sender from outside writes must not reach a model as a reviewer's word.
  if (work.isForNewData)
    return { previous, data: { ...kept, _degradationLevel: level, ...(level === 3 && { _reconstructed: true }) } };
  const _retryCount = Number(data._retryCount ?? 0) + 1;
  const { takesFeedback } = behaviourOf(ctx, nodeOf(ctx.definition, work.target.node));
  const { output, ...said } = work.feedback;
  return {
    previous,
    ...(!takesFeedback && said.comment && { passing: { _retryCount, _feedback: said } }),
    data: {
      ...kept,
      ...work.stamps,
      _retryCount,
      _feedback: { output: restored.outcome?.output ?? null, ...work.feedback },
      _degradationLevel: level,
      ...(level === 3 && { _reconstructed: true }),
    },
  };
}

/**
 * Level 3. The variables are those of the last good snapshot. Outputs and HISTORY come from the workflow's own state,
 * as far as they belong to visits that stay on the live path.
 */
function salvage(
  ctx: StepContext,
  work: SendBack,
  { overlay: lastGood }: Recovered,
  branch: string,
  depth: number,
): Overlay {
  const { via = [], visit, node } = work.target;
  const current = branchOf(ctx.state, holderOf(work.target)).overlay;
  const spans = spansAfter(work.target);
  const overlay: Overlay = { ...emptyOverlay(), vars: lastGood.vars, ...(lastGood.files && { files: lastGood.files }) };
  // A target that is itself a join has its region reopened too.
  const joins = [...via, visit];
  const isOnWay = isWithin(work.target.branch, branch);
  for (const [id, visitRef] of Object.entries(current.livePath)) {
    const passed = visitRef.via ?? [];
    const belongs = isWithin(visitRef.branch, branch) && joins.slice(0, depth).every((join, at) => passed[at] === join);
    if (!belongs || isInSpans(spans, visitRef) || (isOnWay && passed[depth] === joins[depth])) continue;
    overlay.livePath[id] = { ...visitRef, via: passed.slice(depth) };
    const output = own(current.nodes, id);
    if (output !== undefined) overlay.nodes[id] = output;
  }
  // What came before is not known for sure, so nothing that depends on it is kept.
  overlay.pathHash = work.key;
  const entries = current.history.filter((entry) =>
    "visit" in entry ? own(overlay.livePath, entry.node)?.visit === entry.visit : depth === 0,
  );
  if (entries.length > 0) overlay.history = [summarize(entries, historyBudget(ctx) / 2)];
  warn(ctx, {
    code: "CONTEXT_DEGRADED",
    message: "the context could not be recovered whole, and was reconstructed",
    node,
  });
  ctx.state.calls.confirmNextWrite = true;
  return overlay;
}
