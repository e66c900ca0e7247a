/** Brings what an older engine hands over up to this one's format. No other file of the core knows of versions. */
import { StepwellError } from "../contract/errors.ts";
import { ENGINE } from "../contract/temporal.ts";
import type { Effect } from "./core/effects.ts";
import type { State } from "./core/state.ts";

/** An instance between two runs. `effects` are those that have been issued and not started, and the timers. */
export interface HandedOver {
  state: State;
  effects: Effect[];
}

/** By the engine whose format it reads. Each gives the next engine's. */
const MIGRATIONS: Record<number, (older: HandedOver) => HandedOver> = {
  1: ({ state, effects }) => ({ state: { ...state, version: 2 }, effects }),
};

export function migrate({ state, effects }: HandedOver): HandedOver {
  if (state.version === ENGINE) return { state, effects };
  const next = MIGRATIONS[state.version];
  if (next) return migrate(next({ state, effects }));
  throw new StepwellError(
    "INTERNAL",
    `This instance's state has version ${state.version}, and this worker reads up to ${ENGINE}. Upgrade the worker.`,
  );
}
