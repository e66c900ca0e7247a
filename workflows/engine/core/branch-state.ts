/** The open branches of an instance, and where each of them stands. */
import type { Overlay, Working } from "../../context/overlay.ts";
import type { JsonObject } from "../../contract/json.ts";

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

export type Position =
  /** `since`: an upgrade starts the visit again, and its clocks have been running from that time. */
  | { kind: "entering"; node: string; working: Working; since?: number | undefined }
  | { kind: "busy"; work: string }
  | { kind: "parallel" }
  | { kind: "arrived"; previous: string | null; passing?: JsonObject | undefined }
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
  /** What `knowledge.epoch` was when it last looked knowledge up. */
  knownAt?: number;
}
