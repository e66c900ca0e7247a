/** Pausing, which an instance passes on to its children, and they to theirs. */

import type { State } from "./state.ts";
import { emit, type StepContext } from "./step-context.ts";
import { ask, forget, once } from "./work.ts";
import type { Child } from "./work-state.ts";

/** An admin's command to this very instance. It overrides what the parent has said. */
export function setPaused(ctx: StepContext, paused: boolean, actor: string): void {
  delete ctx.state.status.pausedByParent;
  change(ctx, paused, { actor });
}

/** The parent has paused, or gone on. That never lifts a pause which was meant for this instance itself. */
export function followParent(ctx: StepContext, paused: boolean): void {
  const { state } = ctx;
  if (!state.ancestry || state.status.ending || (paused ? state.status.paused : !state.status.pausedByParent)) return;
  if (paused) state.status.pausedByParent = true;
  else delete state.status.pausedByParent;
  change(ctx, paused, {});
}

function change(ctx: StepContext, paused: boolean, by: { actor?: string }): void {
  const { state } = ctx;
  if (state.status.paused === paused) return;
  state.status.pausedMs = pausedMs(ctx);
  state.status.pausedSince = ctx.now;
  state.status.paused = paused;
  emit(ctx, paused ? "instance.paused" : "instance.resumed", by, {});
  for (const work of Object.values(state.works)) work.asleep = false;
}

/** How long the instance has been paused in all. */
export function pausedMs({ state: { status }, now }: StepContext): number {
  return (status.pausedMs ?? 0) + (status.paused ? now - (status.pausedSince ?? now) : 0);
}

/** After an operator's reset, a child may have been told what its parent no longer remembers. */
export function tellAgain({ status }: State, child: Child): void {
  Object.assign(child, { toldToPause: !status.paused, asleep: false });
}

/** One signal is under way at a time, so that a pause and a resume cannot overtake each other. */
export function tellChild(ctx: StepContext, child: Child): void {
  while (ctx.state.status.paused !== Boolean(child.toldToPause) || child.results.pausing) {
    const pausing = once(child, "pausing", () => ctx.state.status.paused);
    const name = pausing ? "hold" : "release";
    ask(ctx, child, "pause signal", () => ({
      type: "signal",
      request: { to: child.id, name },
      summary: `${name} ${child.id}`,
    }));
    child.toldToPause = pausing;
    forget(ctx, child, ["pausing", "pause signal"]);
  }
}
