import { emit, type StepContext } from "../core/step-context.ts";
import { ask } from "../core/work.ts";

/** Keeps the instance queued until its tenant and its starter have room for one more. */
export function acquireSlot(ctx: StepContext): void {
  const { state } = ctx;
  ask(ctx, state.services.admission, "slot", () => ({
    type: "slot",
    request: { user: state.startedBy },
    summary: "queued: wait for room to run",
  }));
  state.status.queued = false;
  emit(ctx, "instance.admitted", {}, {});
}
