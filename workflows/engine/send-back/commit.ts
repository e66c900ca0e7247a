import type { Overlay } from "../../context/overlay.ts";
import { jsonBytes } from "../../contract/json.ts";
import type { Branch } from "../core/branch-state.ts";
import { childId, commitBase, labelOf } from "../core/branches.ts";
import type { Restored } from "../core/effects.ts";
import { expireKnowledge } from "../core/knowledge-epoch.ts";
import { newBranch } from "../core/regions.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import type { SendBack } from "../core/work-state.ts";
import { rebuild } from "./rebuild.ts";

/** Puts the instance where it stood when the target was entered, with every region on the way open again. */
export function commitSendBack(ctx: StepContext, work: SendBack, restored: Restored): void {
  const { state } = ctx;
  const { stages, level, working } = rebuild(ctx, work, restored);
  // After its target, the instance goes on with fresh knowledge.
  expireKnowledge(state);
  const install = (id: string, overlay: Overlay): Branch => {
    const branch = Object.assign(state.branches[id] ?? newBranch(id), { overlay });
    state.branches[id] = branch;
    state.spill.grownBytes += jsonBytes(overlay);
    commitBase(branch, emit(ctx, "context.restored", { node: work.target.node }, { branch: labelOf(id), level }));
    return branch;
  };

  for (const stage of stages) {
    const branch = install(stage.branch, stage.overlay);
    branch.at = stage === stages.at(-1) ? { kind: "entering", node: work.target.node, working } : { kind: "parallel" };
    if (!stage.checkpoint.region) continue;
    const { arrivals, ...region } = stage.checkpoint.region;
    branch.region = region;
    for (const [name, overlay] of Object.entries(stage.siblings)) {
      install(childId(branch.id, name), overlay).at = { kind: "arrived", previous: arrivals[name]?.previous ?? null };
    }
  }
}
