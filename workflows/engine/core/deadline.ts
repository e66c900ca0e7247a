import { durationMs } from "../../definition/common/duration.ts";
import type { Route } from "../../definition/schema.ts";
import { isoTime, type StepContext } from "./step-context.ts";
import { forget, isDue, once } from "./work.ts";
import type { Outcome, Visit } from "./work-state.ts";

/** When the visit began to wait. Its timeouts and reminders count from then, also after an upgrade has restarted it. */
export function waitingSince(ctx: StepContext, visit: Visit): number {
  visit.since ??= ctx.now;
  return visit.since;
}

export function restartClock(ctx: StepContext, visit: Visit): void {
  delete visit.since;
  forget(ctx, visit, ["deadline", "timeout"]);
}

/** Starts the clock of a node that waits, and gives its outcome once the time is up. `set` does not run for that. */
export function timeoutOutcome(
  ctx: StepContext,
  visit: Visit,
  node: { timeout?: string; onTimeout?: Route },
): Outcome | undefined {
  const { timeout, onTimeout } = node;
  if (timeout === undefined || onTimeout === undefined) return undefined;
  const at = once(visit, "deadline", () => waitingSince(ctx, visit) + durationMs(timeout));
  if (!isDue(ctx, visit, "timeout", at, `${visit.node}: times out at ${isoTime(at)}`)) return undefined;
  return { output: null, next: { route: onTimeout }, reason: `timed out after ${timeout}`, timedOut: true };
}
