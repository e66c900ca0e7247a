/** The files that `import` reads and `export` writes. */
import { extname } from "node:path";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { own } from "../../../workflows/contract/json.ts";
import type { KnowledgeEntry, Statement } from "../../../workflows/contract/knowledge-entries.ts";
import { harmless } from "../../../workflows/contract/terminal-text.ts";
import { cellOf } from "./cells.ts";
import { FIELDS } from "./columns.ts";
import { csvLine, readCsv } from "./csv.ts";
import type { ImportOptions } from "./import-options.ts";
import { readJsonLines } from "./json-lines.ts";
import { readMarkdown } from "./markdown.ts";
import { type Defaults, Sheet } from "./sheet.ts";

export type Format = "csv" | "jsonl" | "md";
type Exported = Pick<KnowledgeEntry, (typeof FIELDS)[number]>;

const BY_EXTENSION: Record<string, Format> = {
  ".csv": "csv",
  ".tsv": "csv",
  ".txt": "csv",
  // Once `workbookAsCsv` has read it.
  ".xlsx": "csv",
  ".jsonl": "jsonl",
  ".ndjson": "jsonl",
  ".json": "jsonl",
  ".md": "md",
  ".markdown": "md",
};
const READERS = { csv: readCsv, jsonl: readJsonLines, md: readMarkdown };

export function formatOf(file: string): Format {
  const format = own(BY_EXTENSION, extname(file).toLowerCase());
  if (format) return format;
  throw new StepwellError(
    "INVALID_INPUT",
    `The name ${file} does not tell its format. Give --format csv, jsonl or md.`,
  );
}

export interface FileEntries {
  entries: Statement[];
  /** What the text has besides rows, such as a title or another column. */
  skipped: string[];
  /** With `skipBadRows`: each bad row, and what is wrong with it. */
  leftOut: string[];
  /** How values were read that could be read in another way. */
  notes: string[];
}

/** Throws `INVALID_INPUT`, with a line for each bad row. */
export function readEntries(
  text: string,
  format: Format,
  defaults: Defaults = {},
  options: ImportOptions = {},
): FileEntries {
  return readInto(new Sheet(defaults, options), text, format);
}

/** For a caller that wants to know what `sheet` has seen even if the file is refused. */
export function readInto(sheet: Sheet, text: string, format: Format): FileEntries {
  if (text.trim() !== "") READERS[format](text, sheet);
  return { entries: sheet.statements(), skipped: [...sheet.skipped], leftOut: sheet.problems, notes: [...sheet.notes] };
}

/** Text that `readEntries` turns back into the same entries, and that is safe on a terminal and in a spreadsheet. */
export function writeEntries(entries: readonly Exported[], format: Format): string {
  const fields = FIELDS.filter((field) => field !== "keyed" || entries.some(({ keyed }) => keyed));
  const stated = (entry: Exported): [string, Exported[keyof Exported]][] =>
    fields.filter((field) => field === "value" || entry[field] !== null).map((field) => [field, entry[field]]);
  if (format === "jsonl")
    return entries.map((entry) => `${harmless(JSON.stringify(Object.fromEntries(stated(entry))))}\n`).join("");
  const rows = entries.map((entry) =>
    fields.map((field) => (field !== "value" && entry[field] === null ? "" : cellOf(entry[field]))),
  );
  const lines =
    format === "csv"
      ? [fields, ...rows].map(csvLine)
      : [fields, fields.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  return `${lines.join("\n")}\n`;
}
