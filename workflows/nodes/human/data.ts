/** What a visit of a `human` node keeps. */
import type { Reply } from "../../engine/node-api.ts";

/** `seat` is the voter. `by` differs from it when a substitute has acted. */
export type Cast = Omit<Reply, "votes"> & { seat: string };

export type Ballot = {
  rule: "all" | "sequence" | { quorum: number };
  voters: string[];
  votes: Cast[];
  overseers: string[];
};

export type HumanData = {
  /** Present if the task is a vote. */
  ballot?: Ballot;
  /** When the next reminder is due, once the first has been sent. Null if there will be no more. */
  remindAt?: number | null;
};
