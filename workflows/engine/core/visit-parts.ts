/** What the engine keeps in a visit for a `forEach`, a model's loop and tool calls, whatever the node's type. */
import type { Mount } from "../../context/overlay.ts";
import type { FileRef } from "../../contract/files.ts";
import type { Json } from "../../contract/json.ts";
import type { CallResult, PlannedCall, TranscriptSummary } from "./effects.ts";
import type { Finished } from "./lists.ts";

/** How far a `forEach` has come. */
export type Each = {
  count: number;
  /** The first item that has not been begun. */
  next: number;
  finished: number;
  failed: number;
  reused: number;
  /** Results by index: the latest, and the others in parts that double in size, so that there are never many. */
  recent: Record<string, Finished>;
  recentBytes: number;
  parts: { size: number; value: Json }[];
  /** The item whose failure the visit has failed with. */
  blamed?: string;
};

/** Where a model's loop stands. The conversation itself is in files. */
export type Loop = {
  transcript: FileRef | null;
  /** The last turn's calls that have no result yet. */
  calls: PlannedCall[];
  /** Results that the transcript does not hold yet. */
  results: CallResult[];
  turns: number;
  errors: number;
  lastError: string;
  files: Mount[] | null;
  answer?: Json;
  summary?: TranscriptSummary;
  /** How many of the first turns are to be summarized before the model is asked again. */
  toSummarize?: number;
  /** After a summary has failed, the turns to go before another is tried. */
  summaryPause?: number;
  /** The number of the visit's latest call, and what that was when this conversation began. */
  lastCall?: number;
  callsBefore?: number;
};

/** How the model request that is under way was made. `raises` is how often the budget had been raised by then. */
export type SentRequest = { digests: Record<string, string>; isDelta: boolean; raises: number };

/** A call that cannot be undone, and its place on the live path. */
export type IrreversibleCall = { tool: string; visit: number; branch: string; wasLeft?: true };

/**
 * How many calls of a visit may have changed the world for good. If all of them turn out to have failed, the node's
 * latest irreversible call is again the one `before`.
 */
export type IrreversibleCount = { calls: number; before: IrreversibleCall | null };
