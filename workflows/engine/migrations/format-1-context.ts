/** Overlays and checkpoints as engine 1 has them: `livePath` is `trail`, and `checkpoint` is `mark`. */
import type { Change, Overlay } from "../../context/overlay.ts";
import { mapValues } from "../../contract/json.ts";
import type { Recovered, Restored, RestoreRequest } from "../core/effects.ts";
import type { Checkpoint } from "../core/journal.ts";
import type { Target } from "../core/state.ts";

export type Overlay1 = Omit<Overlay, "livePath"> & { trail: Overlay["livePath"] };
export type Change1 = Omit<Change, "livePath"> & { trail?: Overlay["livePath"] };
export type Recovered1 = Omit<Recovered, "overlay"> & { overlay: Overlay1 };
export type RestoreRequest1 = { target: Target; withOutcome: boolean };
export type Restored1 = Omit<Restored, "stages"> & {
  stages: { mark: Checkpoint; own: Recovered1; siblings: Record<string, Recovered1> }[];
};

export function overlayFrom1({ trail, ...overlay }: Overlay1): Overlay {
  return { ...overlay, livePath: trail };
}

/** A change that is already in today's format comes back as it is. */
export function changeFrom1({ trail, ...change }: Change1): Change {
  return trail ? { ...change, livePath: trail } : change;
}

export function restoreRequestFrom1({ target, withOutcome }: RestoreRequest1): RestoreRequest {
  return { backTo: target, withOutcome };
}

export function restoredFrom1(restored: Restored1): Restored {
  const recovered = (one: Recovered1): Recovered => ({ ...one, overlay: overlayFrom1(one.overlay) });
  const stages = restored.stages.map(({ mark, own, siblings }) => ({
    checkpoint: mark,
    own: recovered(own),
    siblings: mapValues(siblings, recovered),
  }));
  return { ...restored, stages };
}
