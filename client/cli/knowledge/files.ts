/** The commands that read and write files of entries. */
import { writeFile } from "node:fs/promises";
import { brief } from "../../../activities/knowledge/files/cells.ts";
import {
  type FileEntries,
  type Format,
  formatOf,
  readInto,
  writeEntries,
} from "../../../activities/knowledge/files/formats.ts";
import type { ImportOptions } from "../../../activities/knowledge/files/import-options.ts";
import { BadRowsError, type Defaults, Sheet } from "../../../activities/knowledge/files/sheet.ts";
import { WORKBOOK_NAME, workbookAsCsv } from "../../../activities/knowledge/files/workbook.ts";
import { readBytes, readTextFile } from "../../../infra/config/text-file.ts";
import { isStepwellError, messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { type EntryFilter, IMPORT_BYTES, type KnowledgeEntry } from "../../../workflows/contract/knowledge-entries.ts";
import { listed } from "../../../workflows/contract/text.ts";
import type { Calling } from "../common/connect.ts";
import { print, remark, table } from "../common/output.ts";
import { knowledgeFor, ownFlags } from "./managing.ts";
import { placeText } from "./views.ts";

type Formatted = Calling & { format?: Format };

async function textIn(file: string, sheet: Sheet): Promise<string> {
  if (!WORKBOOK_NAME.test(file)) return readTextFile(file, IMPORT_BYTES);
  const { runJob } = await import("../../../infra/conversion/run.ts");
  return workbookAsCsv(runJob, readBytes(file, IMPORT_BYTES), sheet);
}

async function readFile(file: string, format: Format, sheet: Sheet): Promise<FileEntries> {
  try {
    const read = readInto(sheet, await textIn(file, sheet), format);
    if (read.entries.length > 0) return read;
    throw new StepwellError("INVALID_INPUT", "it has no entries");
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    const wayOn =
      error instanceof BadRowsError && error.good > 0
        ? `\nMend the file, or give --skip-bad-rows to import the other ${error.good} and leave out these ${error.bad}.`
        : "";
    throw new StepwellError(error.code, `Nothing was imported from ${file}:\n${indented(error.message)}${wayOn}`);
  }
}

function indented(lines: string): string {
  return lines.replace(/^/gm, "  ");
}

export async function importFile(
  file: string,
  options: Formatted & Defaults & ImportOptions & { dryRun?: boolean },
): Promise<void> {
  const {
    format = formatOf(file),
    dryRun,
    scope,
    process,
    node,
    visibility,
    confidence,
    ...reading
  } = ownFlags(options);
  const defaults = { scope, process, node, visibility, confidence };
  const { entries, skipped, leftOut, notes } = await readFile(file, format, new Sheet(defaults, reading));
  if (skipped.length > 0) remark(`Not imported: ${listed(skipped)}.`);
  if (notes.length > 0) remark(`Check how these were read:\n${indented(notes.join("\n"))}`);
  if (leftOut.length > 0) remark(`Left out:\n${indented(leftOut.join("\n"))}`);
  const besides = { ...(leftOut.length > 0 && { leftOut }), ...(notes.length > 0 && { notes }) };
  if (dryRun) {
    const rows = entries.map((entry) => [placeText(entry), brief(entry.key), brief(entry.value)]);
    return print(options, { items: entries, ...besides }, () => table(["HOLDS IN", "KEY", "VALUE"], rows, ""));
  }
  const imported = await (await knowledgeFor(options, entries)).import(entries);
  print(options, { ...imported, ...besides }, () =>
    Object.entries({ ...imported, ...(leftOut.length > 0 && { "left out": leftOut.length }) })
      .map(([outcome, count]) => `${count} ${outcome}`)
      .join(", "),
  );
}

export async function exportFile(file: string | undefined, options: Formatted & EntryFilter): Promise<void> {
  const { format = file === undefined ? "jsonl" : formatOf(file), ...filter } = ownFlags(options);
  if (file !== undefined && WORKBOOK_NAME.test(file))
    throw new StepwellError(
      "INVALID_INPUT",
      "An export is not written as a workbook. Name a .csv file, which Excel opens.",
    );
  const entries: KnowledgeEntry[] = [];
  for await (const entry of (await knowledgeFor(options)).entries(filter)) entries.push(entry);
  const text = writeEntries(entries.reverse(), format);
  if (file === undefined) {
    process.stdout.write(text);
    return;
  }
  // Without the byte order mark, Excel reads UTF-8 as the machine's own encoding.
  await writeFile(file, format === "csv" ? `\ufeff${text}` : text).catch((error) => {
    throw new StepwellError("INVALID_INPUT", `${file} cannot be written: ${messageOf(error)}`);
  });
  print(options, { file, entries: entries.length }, () => `${entries.length} written to ${file}`);
}
