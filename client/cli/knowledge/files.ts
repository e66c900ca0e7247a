/** The commands that read and write files of entries. */
import { writeFile } from "node:fs/promises";
import { readTextFile } from "../../../infra/config/text-file.ts";
import { isStepwellError, messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import { type EntryFilter, IMPORT_BYTES, type KnowledgeEntry } from "../../../workflows/contract/knowledge-entries.ts";
import { listed } from "../../../workflows/contract/text.ts";
import { print, remark, table } from "../common/output.ts";
import { type Format, formatOf, readEntries, writeEntries } from "./formats.ts";
import { type Calling, knowledgeFor, ownFlags } from "./managing.ts";
import type { Defaults } from "./sheet.ts";
import { brief, placeText } from "./views.ts";

type Formatted = Calling & { format?: Format };

function readFile(file: string, format: Format, defaults: Defaults): ReturnType<typeof readEntries> {
  try {
    const read = readEntries(readTextFile(file, IMPORT_BYTES), format, defaults);
    if (read.entries.length > 0) return read;
    throw new StepwellError("INVALID_INPUT", "it has no entries");
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    throw new StepwellError(error.code, `Nothing was imported from ${file}:\n${error.message.replace(/^/gm, "  ")}`);
  }
}

export async function importFile(file: string, options: Formatted & Defaults & { dryRun?: boolean }): Promise<void> {
  const { format = formatOf(file), dryRun, ...defaults } = ownFlags(options);
  const { entries, skipped } = readFile(file, format, defaults);
  if (skipped.length > 0) remark(`Not imported: ${listed(skipped)}.`);
  if (dryRun) {
    const rows = entries.map((entry) => [placeText(entry), brief(entry.key), brief(entry.value)]);
    return print(options, { items: entries }, () => table(["HOLDS IN", "KEY", "VALUE"], rows, ""));
  }
  const imported = await (await knowledgeFor(options, entries)).import(entries);
  print(options, imported, () =>
    Object.entries(imported)
      .map(([outcome, count]) => `${count} ${outcome}`)
      .join(", "),
  );
}

export async function exportFile(file: string | undefined, options: Formatted & EntryFilter): Promise<void> {
  const { format = file === undefined ? "jsonl" : formatOf(file), ...filter } = ownFlags(options);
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
