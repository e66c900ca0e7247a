/** Pausing, which an instance passes on to its children, and they to theirs. */

import type { Child, State } from "./state.ts";
import { emit, type StepContext } from "./step-context.ts";
import { ask, forget, once } from "./work.ts";

/** An admin's command to this very instance. It overrides what the parent has said. */
export function setPaused(ctx: StepContext, paused: boolean, actor: string): void {
  delete ctx.state.isHeld;
  change(ctx, paused, { actor });
}

/** The parent has paused, or gone on. That never lifts a pause which was meant for this instance itself. */
export function followParent(ctx: StepContext, paused: boolean): void {
  const { state } = ctx;
  if (!state.ancestry || state.ending || (paused ? state.paused : !state.isHeld)) return;
  if (paused) state.isHeld = true;
  else delete state.isHeld;
  change(ctx, paused, {});
}

function change(ctx: StepContext, paused: boolean, by: { actor?: string }): void {
  const { state } = ctx;
  if (state.paused === paused) return;
  state.paused = paused;
  emit(ctx, paused ? "instance.paused" : "instance.resumed", by, {});
  for (const work of Object.values(state.works)) if (work.kind === "child") work.asleep = false;
}

/** After an operator's reset, a child may have been told what its parent no longer remembers. */
export function tellAgain({ paused }: State, child: Child): void {
  Object.assign(child, { isHeld: !paused, asleep: false });
}

/** One signal is under way at a time, so the child hears the last word last. */
export function tellChild(ctx: StepContext, child: Child): void {
  while (ctx.state.paused !== Boolean(child.isHeld) || child.results.holding) {
    const isHeld = once(child, "holding", () => ctx.state.paused);
    const name = isHeld ? "hold" : "release";
    ask(ctx, child, "hold", () => ({
      type: "signal",
      request: { to: child.id, name },
      summary: `${name} ${child.id}`,
    }));
    child.isHeld = isHeld;
    forget(ctx, child, ["holding", "hold"]);
  }
}
