/** What a child process is asked to do with a file, and what it answers. */
import type { NamedFile } from "../../workflows/contract/file-kinds.ts";
import type { ConversionLimits } from "./limits.ts";

export interface Sheet {
  name: string;
  rows: string[][];
}

/** A file in the forms that a model takes. */
export interface Converted {
  text: string;
  /** The pictures and PDFs that were attached to an e-mail, if they are to go as they are. */
  files: { name: string; mediaType: string; base64: string }[];
}

export interface PdfSize {
  pages: number;
  /** The first pages' text. A scanned page has none. */
  text: string;
  /** How many characters there are besides. */
  moreChars: number;
}

export interface Jobs {
  /** `takesPdfs` says that the model reads PDFs and pictures by itself. */
  convert: { given: NamedFile & { takesPdfs: boolean }; result: Converted };
  /** A Word or HTML file, in which no sign of the text itself can be taken for markup. */
  markdown: { given: NamedFile; result: string };
  /** Refuses a file that no model could be given. */
  check: { given: NamedFile; result: null };
  measurePdf: { given: { bytes: Uint8Array }; result: PdfSize };
  /** The values of a workbook's visible sheets. */
  cells: { given: { bytes: Uint8Array }; result: Sheet[] };
}

export type JobName = keyof Jobs;
export type Given<Name extends JobName> = Jobs[Name]["given"];
export type Limited<Name extends JobName> = Given<Name> & { limits: ConversionLimits };
export type Result<Name extends JobName> = Jobs[Name]["result"];

/**
 * Runs a job in a child process. Throws `INVALID_INPUT` or `TOO_LARGE`, with a message that goes on from the file's
 * name and has no full stop: "it is encrypted, and needs a password. Save a copy without one".
 */
export type RunJob = <Name extends JobName>(job: Name, given: Given<Name>) => Promise<Result<Name>>;

export type Refusal = { code: "INVALID_INPUT" | "TOO_LARGE"; message: string };
/** `peakBytes` is the most memory that the child had. It is not known if V8 ended it. */
export type Answer<Name extends JobName> = ({ result: Result<Name> } | { refusal: Refusal }) & {
  peakBytes: number | undefined;
};

/** The answer has a pipe of its own, since libraries print to the standard output. */
export const ANSWER_FD = 3;
/** What the child writes to its standard error before it ends itself at a limit, followed by " at N bytes". */
export const LAST_WORDS = { memory: "stepwell: out of memory", time: "stepwell: out of time" };
