/** The route that takes a file of entries as somebody saved it, and reads it as `stepwell knowledge import` does. */
import { z } from "zod";
import { KnowledgeEditor } from "../../activities/knowledge/editor.ts";
import { type FileEntries, formatOf, readInto } from "../../activities/knowledge/files/formats.ts";
import { DATE_ORDERS, DECIMAL_MARKS, MARKDOWN_LAYOUTS } from "../../activities/knowledge/files/import-options.ts";
import { BadRowsError, Sheet } from "../../activities/knowledge/files/sheet.ts";
import { WORKBOOK_NAME, workbookAsCsv } from "../../activities/knowledge/files/workbook.ts";
import { charsetOf, decodeText } from "../../workflows/contract/decode.ts";
import { hasCode, StepwellError } from "../../workflows/contract/errors.ts";
import type { NamedFile } from "../../workflows/contract/file-kinds.ts";
import {
  type FileImport,
  fileImportSchema,
  importSchema,
  statementFields,
} from "../../workflows/contract/knowledge-entries.ts";
import { flag, parsed } from "./requests.ts";
import { type Route, route } from "./route.ts";
import type { Services } from "./services.ts";
import { FORM_BYTES, fileIn, runUnlessBusy } from "./upload.ts";

const SAMPLE_ENTRIES = 20;
const SHOWN_COLUMNS = 200;

const querySchema = z.strictObject({
  name: z.string().optional(),
  dryRun: flag.optional(),
  process: statementFields.process,
  visibility: statementFields.visibility,
  keyColumn: z.string().optional(),
  valueColumn: z.string().optional(),
  ignoreColumns: z.string().optional().describe("Names of columns, one on each line."),
  decimal: z.enum(DECIMAL_MARKS).optional(),
  dates: z.enum(DATE_ORDERS).optional(),
  layout: z.enum(MARKDOWN_LAYOUTS).optional(),
  text: flag.optional(),
  skipBadRows: flag.optional(),
});

async function read({ name, mediaType, bytes }: NamedFile, sheet: Sheet): Promise<FileEntries> {
  const format = formatOf(name);
  const text = WORKBOOK_NAME.test(name)
    ? await workbookAsCsv(runUnlessBusy, bytes, sheet)
    : decodeText(bytes, charsetOf(mediaType));
  const found = readInto(sheet, text, format);
  if (found.entries.length === 0) throw new StepwellError("INVALID_INPUT", "it has no entries");
  return { ...found, entries: parsed(importSchema, { entries: found.entries }, "The file").entries };
}

function refused(error: StepwellError): Omit<FileImport, "columns"> {
  return {
    ...{ created: 0, replaced: 0, edited: 0, unchanged: 0, sample: [], skipped: [], leftOut: [], notes: [] },
    problem: error.message,
    ...(error instanceof BadRowsError && error.good > 0 && { badRows: error.bad }),
  };
}

export function knowledgeImportRoute({ stores, configuration }: Services): Route {
  return route({
    method: "post",
    path: "/knowledge/import-file",
    summary: "State the entries of a CSV, Excel, JSON Lines or Markdown file. A dry run tells what would happen",
    access: "admin",
    query: querySchema,
    takes: "file",
    bodyBytes: configuration.limits.fileBytes + FORM_BYTES,
    returns: fileImportSchema,
    async handle({ caller, context, bytes, query: { name, dryRun, process, visibility, ignoreColumns, ...options } }) {
      const file = await fileIn(bytes, context.req.header("content-type") ?? "", name);
      const sheet = new Sheet({ process, visibility }, { ...options, ignoreColumn: ignoreColumns?.split("\n") });
      const editor = new KnowledgeEditor(stores.database, caller.tenant, caller.actor);
      const columns = (): string[] => sheet.columns.header.filter((one) => one.trim()).slice(0, SHOWN_COLUMNS);
      try {
        const { entries, ...remarks } = await read(file, sheet);
        const outcome = await (dryRun ? editor.rehearse(entries) : editor.import(entries));
        const sample = entries.slice(0, SAMPLE_ENTRIES).map(({ key, value }) => ({ key, value }));
        return { ...outcome, ...remarks, sample, columns: columns() };
      } catch (error) {
        // Somebody who tries a file out needs its columns most when it is refused.
        if (dryRun && hasCode(error, "INVALID_INPUT")) return { ...refused(error), columns: columns() };
        throw error;
      }
    },
  });
}
