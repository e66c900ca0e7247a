/** What a child process is asked to do with a file, and what it answers. */
import type { ConversionLimits } from "./limits.ts";

export interface Sheet {
  name: string;
  rows: string[][];
}

export interface Jobs {
  /** The values of a workbook's visible sheets. */
  cells: { given: object; result: Sheet[] };
}

export type JobName = keyof Jobs;
export type Given<Name extends JobName> = Jobs[Name]["given"] & { bytes: Uint8Array; limits: ConversionLimits };
export type Result<Name extends JobName> = Jobs[Name]["result"];

export type Answer<Name extends JobName> =
  { result: Result<Name> } | { refusal: { code: "INVALID_INPUT" | "TOO_LARGE"; message: string } };

/** The answer has a pipe of its own, since libraries print to the standard output. */
export const ANSWER_FD = 3;
/** What the child writes to its standard error before it ends itself at a limit. */
export const LAST_WORDS = { memory: "stepwell: out of memory", time: "stepwell: out of time" };
