/** A send-back under way: await running tools, flush, load the snapshot, compensate, commit. */
import { mapValues } from "../../contract/json.ts";
import { compensateAll, runUndoing } from "../calls/compensate.ts";
import { branchOf, lineage } from "../core/branches.ts";
import type { Restored, RestoreRequest } from "../core/effects.ts";
import type { StepContext } from "../core/step-context.ts";
import { mayHaveWrites } from "../core/undo.ts";
import { ask, awaitStored, once } from "../core/work.ts";
import type { SendBack } from "../core/work-state.ts";
import { renameRestored } from "../upgrade/rename.ts";
import { commitSendBack } from "./commit.ts";
import { addEarlierTurns, undecidedVisits } from "./earlier.ts";
import { holderOf } from "./targets.ts";

export function advanceSendBack(ctx: StepContext, work: SendBack): void {
  const { state } = ctx;
  runUndoing(ctx, work, work.target.node, () => {
    const restored = work.abandoned ? undefined : load(ctx, work);
    // A return that was overtaken before it knew its loops' turns would compensate some that may stand.
    const isLeftToAnother = work.abandoned && work.loops && !work.results.loaded;
    if (mayHaveWrites(state) && !isLeftToAnother) {
      const scope = { spans: work.spans, sparing: undecidedVisits(state).map(({ visit }) => visit) };
      // Under `redo`, a write that cannot be undone has been refused before the send-back began, unless it was forced.
      compensateAll(ctx, work, { scope, ifIrreversible: work.loops && !work.wasForced ? "ask" : "leave" });
    }
    if (restored) commitSendBack(ctx, work, restored);
  });
}

function load(ctx: StepContext, work: SendBack): Restored {
  const { target, feedback, loops = {}, spans } = work;
  if (!work.results.restore) awaitStored(ctx, work, "stored");
  const from = Object.values(loops);
  const stored = ask(ctx, work, "restore", () => ({
    type: "restore",
    request: {
      backTo: target,
      withOutcome: !("output" in feedback),
      ...(from.length > 0 && { turns: { from, spans } }),
      ...format1Of(ctx, work),
    },
    summary: `restore the context of ${target.node} (visit ${target.visit})`,
  }));
  const restored = renameRestored(ctx.state, target, stored);
  once(work, "loaded", () => {
    for (const [at, node] of Object.keys(loops).entries())
      addEarlierTurns(ctx.state, work, node, restored.turns?.[at] ?? []);
  });
  return restored;
}

function format1Of({ state, definition }: StepContext, { target }: SendBack): Pick<RestoreRequest, "format1"> {
  const corrections = state.sendBack.format1;
  if (corrections === undefined) return {};
  const rules = mapValues(definition.vars ?? {}, ({ merge }) => merge ?? null);
  const outside = lineage(holderOf(target)).slice(0, -1);
  const heldOutside = outside.flatMap((id) =>
    Object.values(branchOf(state, id).overlay.livePath).map(({ visit }) => visit),
  );
  return { format1: { corrections, rules, heldOutside } };
}
