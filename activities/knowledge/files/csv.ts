import { CsvError, parse } from "csv-parse/sync";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import type { Sheet } from "./sheet.ts";

const SEPARATORS = [",", ";", "\t", "|"];
/** How far down the header may be, under titles and notes. */
const HEADER_LINES = 50;

export function readCsv(text: string, sheet: Sheet): void {
  const lines = text.split("\n");
  for (const [above, line] of lines.slice(0, HEADER_LINES).entries()) {
    const separator = SEPARATORS.find((one) => sheet.columns.isHeader(cellsIn(line, one)));
    if (separator === undefined) continue;
    if (lines.slice(0, above).some((title) => /[\p{L}\p{N}]/u.test(title)))
      sheet.skipped.add("the text above the header");
    const [header, ...rows] = rowsOf(lines.slice(above).join("\n"), separator, above);
    if (header) sheet.addTable(header.at, header.cells, rows);
    return;
  }
  const likely = likelyHeader(lines.slice(0, HEADER_LINES));
  throw new StepwellError(
    "INVALID_INPUT",
    likely
      ? sheet.columns.advice(`line ${likely.above + 1}`, likely.names)
      : "no row names the columns. Start with a header such as key,value, and put commas, semicolons, tabs or bars between cells",
  );
}

/** The cells of a line that may be no row at all, but a title. */
function cellsIn(line: string, delimiter: string): string[] {
  if (!line.includes('"')) return line.split(delimiter);
  try {
    return parse(line, { delimiter, trim: true, relax_quotes: true })[0] ?? [];
  } catch {
    return [];
  }
}

/** The first line with the width that most lines have. It only serves to word a refusal. */
function likelyHeader(lines: string[]): { above: number; names: string[] } | undefined {
  const counts = new Map<string, { above: number; names: string[]; lines: number }>();
  for (const [above, line] of lines.entries()) {
    for (const separator of SEPARATORS) {
      const names = cellsIn(line, separator);
      if (names.filter((name) => name.trim() !== "").length < 2) continue;
      const shape = `${separator}${names.length}`;
      const first = counts.get(shape) ?? { above, names, lines: 0 };
      counts.set(shape, { ...first, lines: first.lines + 1 });
    }
  }
  return [...counts.values()].sort((a, b) => b.lines - a.lines)[0];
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
  return cells.map((cell) => (/[",;\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(",");
}
