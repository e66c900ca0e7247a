import { StepwellError } from "../contract/errors.ts";
import type { State } from "./core/state.ts";

/**
 * The format of `State`, and the behaviour that goes with it. A run keeps the version that it began with, so a change
 * to what `step()` does must be gated on `state.version`. A state is brought up to date only as it enters a new run.
 */
export const STATE_VERSION = 1;

export function migrateState(state: State): State {
  if (state.version === STATE_VERSION) return state;
  throw new StepwellError(
    "INTERNAL",
    `This instance's state has version ${state.version}, and this worker reads up to ${STATE_VERSION}. Upgrade the worker.`,
  );
}
