import { CsvError, parse } from "csv-parse/sync";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { isHeader, type Sheet } from "./sheet.ts";

const SEPARATORS = [",", ";", "\t", "|"];
/** How far down the header may be, under titles and notes. */
const HEADER_LINES = 50;

export function readCsv(text: string, sheet: Sheet): void {
  const lines = text.split("\n");
  for (const [above, line] of lines.slice(0, HEADER_LINES).entries()) {
    const separator = SEPARATORS.find((one) => isHeader(line.replaceAll('"', "").split(one)));
    if (separator === undefined) continue;
    if (lines.slice(0, above).some((title) => /[\p{L}\p{N}]/u.test(title)))
      sheet.skipped.add("the text above the header");
    const [header, ...rows] = rowsOf(lines.slice(above).join("\n"), separator, above);
    if (header) sheet.addTable(header.at, header.cells, rows);
    return;
  }
  throw new StepwellError("INVALID_INPUT", "no row names the columns. Start with a header such as: key,value");
}

function rowsOf(text: string, delimiter: string, above: number, lax = false): { at: string; cells: string[] }[] {
  const rows: { at: string; cells: string[] }[] = [];
  let line = above + 1;
  try {
    parse(text, {
      delimiter,
      trim: true,
      relax_column_count: true,
      relax_quotes: lax,
      on_record: (cells, { lines }) => {
        rows.push({ at: `line ${line}`, cells });
        line = above + lines + 1;
        return null;
      },
    });
    return rows;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // A quote inside a cell, as in `a 27" screen`, is plain. Laxness from the start would let an open quote swallow rows.
    if (error.code === "INVALID_OPENING_QUOTE" && !lax) return rowsOf(text, delimiter, above, true);
    throw new StepwellError(
      "INVALID_INPUT",
      `line ${line}: a quoted cell is not closed where it should be. Write a quote inside one as ""`,
    );
  }
}

export function csvLine(cells: readonly string[]): string {
  return cells.map((cell) => (/[",;]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(",");
}
