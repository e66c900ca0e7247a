/** The open branches of an instance, and where each of them stands. */
import type { Overlay, Working } from "../../context/overlay.ts";
import type { JsonObject } from "../../contract/json.ts";
import type { Target } from "./state.ts";

/** A parallel region that is open. */
export type Region = {
  split: string;
  join: string;
  /** The branches that started and have not been dropped, in declared order. */
  branches: string[];
  need: number;
  /** The node whose output each branch starts from. */
  previous: string | null;
  /** No visit in the region has a lower number. */
  firstVisit: number;
  splitAt: string;
};

/** A `then: return` under way: only the target runs again, in the context that it had the first time. */
export interface Detour {
  target: Target;
  context: Overlay;
  /** The variables as the target left them last time. */
  oldVars: JsonObject;
  sender: { node: string; working: Working };
}

export type Position =
  | { kind: "entering"; node: string; working: Working }
  | { kind: "busy"; work: string }
  | { kind: "parallel" }
  | { kind: "arrived"; previous: string | null }
  | { kind: "stopped" };

export interface Branch {
  id: string;
  overlay: Overlay;
  /** The event that last changed the overlay, which names its snapshot. 0 is the empty overlay. */
  snapshot: number;
  /** Changes since a snapshot last held the whole overlay. */
  depth: number;
  at: Position;
  region?: Region;
  detour?: Detour;
  /** What `knowledge.epoch` was when it last looked knowledge up. */
  knownAt?: number;
}
