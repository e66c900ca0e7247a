/** Brings what an older engine hands over up to this one's format. No other file of the core knows of versions. */
import { StepwellError } from "../contract/errors.ts";
import { ENGINE } from "../contract/temporal.ts";
import type { Effect } from "./core/effects.ts";
import type { State } from "./core/state.ts";
import { type Effect1, effectFrom1, type State1, stateFrom1, wakeUpFor } from "./migrations/format-1.ts";

/** An instance between two runs. `effects` are those that have been issued and not started, and the timers. */
export interface HandedOver {
  state: State;
  effects: Effect[];
}

/** By the engine whose format it reads. Each gives the next engine's. */
const MIGRATIONS: Record<number, (older: never) => HandedOver> = {
  1: ({ state, effects }: { state: State1; effects: Effect1[] }) => {
    const migrated = stateFrom1(state);
    return { state: migrated, effects: [...effects.map(effectFrom1), ...wakeUpFor(migrated)] };
  },
};

export function migrate({ state, effects }: HandedOver): HandedOver {
  if (state.version === ENGINE) return { state, effects };
  const next = MIGRATIONS[state.version];
  // Its `version` says which format it has, and the compiler cannot see that.
  if (next) return migrate(next({ state, effects } as never));
  throw new StepwellError(
    "INTERNAL",
    `This instance's state has version ${state.version}, and this worker reads up to ${ENGINE}. Upgrade the worker.`,
  );
}
