/** Where an agent's answers and their reviews are kept. PostgreSQL is one such store, and the simulator has another. */
import type { Json } from "../../../workflows/contract/json.ts";
import type { Assessment, Precedent } from "../../../workflows/contract/learning.ts";
import type { Collection } from "./search.ts";
import type { Observation } from "./threshold.ts";
import type { Packed } from "./vectors.ts";

/** The agent whose cases are meant. */
export type Reviewed = { tenant: string; process: string; node: string };

/** What a search gives of a reviewed case. `label` is the right answer, or null if the reviewer only rejected the model's. */
export type Labelled = { uid: string; text: string; label: Json };

export interface NewCase {
  uid: string;
  visit: number;
  /** A hash of the prompt, the schema and the model. Only cases with the same one are evidence for each other. */
  setup: string;
  text: string;
  words: string;
  /** A hash of `examples.within` and its value. */
  group: string | null;
  embedded: (Packed & { embedder: string }) | undefined;
  answer: Json;
  /** The answer's `fingerprint`. */
  digest: string;
  /** Null for an answer to a send-back's comment, which is like no other case. */
  score: number | null;
  precedents: Precedent[];
}

export interface FoundCase extends Pick<NewCase, "visit" | "setup" | "text" | "score"> {
  number: number;
  /** The visit of the review that assessed it. */
  reviewVisit: number | null;
  assessment: Assessment | null;
}

export interface Review {
  decision: string;
  by: string;
  label: Json;
  isRight: boolean;
}

/** What holds for all of a node's cases. */
export interface NodeState {
  /** It rises with each review. */
  revision: number;
  isStopped: boolean;
  /** The last case from before the latest drift, and the latest case when that was noticed. Both are 0 without any. */
  driftAfter: number;
  evidenceAfter: number;
}

export interface CaseStore {
  reviewed(of: Reviewed): Collection<Labelled>;
  stateOf(of: Reviewed): Promise<NodeState>;
  /** It takes the place of one from the same visit that nobody has assessed or reviewed. */
  add(of: Reviewed, one: NewCase): Promise<void>;
  /** The instance's latest case with this answer, up to a visit. */
  find(of: Reviewed, which: Pick<NewCase, "uid" | "visit" | "digest">): Promise<FoundCase | undefined>;
  /** Gives the assessment that stands, which is an earlier one if two attempts have raced. */
  assess(
    number: number,
    assessment: Assessment,
    how: { reviewVisit: number; weight: number; startedBy: string | null },
  ): Promise<Assessment>;
  /** It takes the place of an earlier review, as after a take-back. */
  review(of: Reviewed, number: number, review: Review): Promise<void>;
  /**
   * Those of the node's `latest` cases that have this setup, came after the case `after`, and have been reviewed, in
   * their order. An audit that is overdue counts as wrong until somebody answers it.
   */
  observations(of: Reviewed, which: { setup: string; after: number; latest: number }): Promise<Observation[]>;
  /** Whether this starter's latest audit has no answer, and either was withdrawn or is of this very text. */
  owesAudit(of: Reviewed, startedBy: string | null, text: string): Promise<boolean>;
  noteDrift(of: Reviewed, after: number): Promise<void>;
  /** So that erasing a case can say whose prompts still quote it. */
  noteShown(of: Reviewed, uid: string, sources: string[]): Promise<void>;
}
