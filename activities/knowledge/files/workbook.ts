/** An Excel workbook as the text that the reader of CSV takes. */
import type { RunJob } from "../../../infra/conversion/jobs.ts";
import { csvLine } from "./csv.ts";
import type { Sheet } from "./sheet.ts";

export const WORKBOOK_NAME = /\.xlsx$/i;

/** The first visible sheet that has any cells. The others are noted as passed over. */
export async function workbookAsCsv(runJob: RunJob, bytes: Uint8Array, sheet: Sheet): Promise<string> {
  const [first, ...others] = (await runJob("cells", { bytes })).filter(({ rows }) => rows.flat().some(Boolean));
  for (const { name } of others) sheet.skipped.add(`the sheet "${name}"`);
  return first?.rows.map(csvLine).join("\n") ?? "";
}
