/** Pausing, which an instance passes on to its children, and they to theirs. */

import type { Child, State } from "./state.ts";
import { emit, type Run } from "./step-context.ts";
import { ask, forget, once } from "./work.ts";

/** An admin's command to this very instance. It overrides what the parent has said. */
export function setPaused(run: Run, paused: boolean, actor: string): void {
  delete run.state.isHeld;
  change(run, paused, { actor });
}

/** The parent has paused, or gone on. That never lifts a pause which was meant for this instance itself. */
export function followParent(run: Run, paused: boolean): void {
  const { state } = run;
  if (!state.ancestry || state.ending || (paused ? state.paused : !state.isHeld)) return;
  if (paused) state.isHeld = true;
  else delete state.isHeld;
  change(run, paused, {});
}

function change(run: Run, paused: boolean, by: { actor?: string }): void {
  const { state } = run;
  if (state.paused === paused) return;
  state.paused = paused;
  emit(run, paused ? "instance.paused" : "instance.resumed", by);
  for (const work of Object.values(state.works)) if (work.kind === "child") work.asleep = false;
}

/** After an operator's reset, a child may have been told what its parent no longer remembers. */
export function tellAgain({ paused }: State, child: Child): void {
  Object.assign(child, { isHeld: !paused, asleep: false });
}

/** One signal is under way at a time, so the child hears the last word last. */
export function tellChild(run: Run, child: Child): void {
  while (run.state.paused !== Boolean(child.isHeld) || child.results.holding) {
    const isHeld = once(child, "holding", () => run.state.paused);
    const name = isHeld ? "hold" : "release";
    ask(run, child, "hold", () => ({
      type: "signal",
      request: { to: child.id, name },
      summary: `${name} ${child.id}`,
    }));
    child.isHeld = isHeld;
    forget(run, child, ["holding", "hold"]);
  }
}
