/** What a visit of a `human` node keeps. */
import type { Json } from "../../contract/json.ts";
import type { Reply } from "../../engine/node-api.ts";

/** `seat` is the voter. `by` differs from it when a substitute has acted. */
export type Cast = Omit<Reply, "votes"> & { seat: string };

export type Ballot = {
  rule: "all" | "sequence" | { quorum: number };
  voters: string[];
  votes: Cast[];
  overseers: string[];
};

/** What the next round needs to know of this one. Each value but the people may be a reference. */
export type Memo = {
  /** A hash of the people that the node gave. Hand-overs stand only while it gives the same. */
  seating?: string;
  reassigned?: { seats: string[]; addedBy: [string, string][] };
  /** The votes of a task that was still open. */
  votes?: Cast[];
  shown?: Json;
  /** The form's defaults, before anything was filled in again. */
  defaults?: Json;
  /** The last form that was submitted, where that was in a round before this one. */
  submitted?: { answer: Json; before: Json; fields: string[] | null };
};

export type HumanData = {
  memo?: Memo;
  /** Present if the task is a vote. */
  ballot?: Ballot;
  /** When the next reminder is due, once the first has been sent. Null if there will be no more. */
  remindAt?: number | null;
};
