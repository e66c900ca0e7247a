/** The commands that concern the whole instance. */

import type { Command } from "../../contract/commands.ts";
import { requireMayComplete } from "../core/passing.ts";
import { setPaused } from "../core/pause.ts";
import { authorize, type Plan, requireAdmin } from "../core/rights.ts";
import type { StepContext } from "../core/step-context.ts";
import { beginEnding } from "../core/stop.ts";

export function planComplete(ctx: StepContext, { actor, result, comment }: Command<"complete">): Plan {
  const caller = authorize(ctx, "sender", { actor, values: { result, comment } });
  requireAdmin(caller, "complete an instance");
  requireMayComplete(ctx, caller);
  return { caller, act: () => beginEnding(ctx, { status: "completed", result: caller.values.result }, "awaitRunning") };
}

export function planPause(ctx: StepContext, { actor, comment }: Command<"pause">, paused: boolean): Plan {
  const caller = authorize(ctx, "sender", { actor, values: { comment } });
  requireAdmin(caller, `${paused ? "pause" : "resume"} an instance`);
  return { caller, act: () => setPaused(ctx, paused, actor) };
}

/** Cancels the instance, and compensates every write that it and its descendants have made. */
export function planCompensate(ctx: StepContext, { actor, comment }: Command<"compensate">): Plan {
  const caller = authorize(ctx, "sender", { actor, values: { comment } });
  requireAdmin(caller, "compensate an instance's writes");
  return { caller, act: () => beginEnding(ctx, { status: "cancelled" }, "awaitAll", { compensate: true }) };
}
