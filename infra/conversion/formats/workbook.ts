/** Reads an Excel workbook. */
import { cellRef, readXlsx, type Workbook, type Sheet as Worksheet } from "hucre/xlsx";
import { messageOf, StepwellError } from "../../../workflows/contract/errors.ts";
import type { Sheet } from "../jobs.ts";
import { type ConversionLimits, checkLength } from "../limits.ts";
import { type Cell, cellOf, isTooLong, shownText, valueText } from "./cell-text.ts";
import { attributesOf, checkArchive, partsOf } from "./office.ts";
import { damaged, parsing, unreadable } from "./refusal.ts";
import { rowText } from "./table.ts";

const KIND = "an Excel workbook (.xlsx)";

/** `formula` is given only where the file has no result for it, as when a program wrote the file. */
type TextOf = (cell: Cell & { formula: string | undefined }, place: () => string) => string;

/** The values of the visible sheets. A cell whose value is not known is refused. */
export function cellsOf(bytes: Uint8Array, limits: ConversionLimits): Promise<Sheet[]> {
  const textOf: TextOf = (cell, place) => {
    if (cell.formula !== undefined)
      throw unreadable(`${place()} has a formula with no result. Open the file in a spreadsheet program, and save it`);
    if (isTooLong(cell.value))
      throw unreadable(`${place()} has more digits than a number can hold. Format the cell as text, and type it again`);
    return valueText(cell);
  };
  return parsing(KIND, async () => {
    const workbook = await open(bytes, limits);
    const count = counter(limits);
    return workbook.sheets
      .filter((sheet) => !isHidden(sheet))
      .map((sheet) => ({ name: sheet.name, rows: rowsOf(workbook, sheet, textOf, count) }));
  });
}

/** Every sheet as a person sees it, a line for each row that holds something. */
export function workbookText(bytes: Uint8Array, limits: ConversionLimits): Promise<string> {
  const textOf: TextOf = (cell) => (cell.formula === undefined ? shownText(cell) : `[no result: =${cell.formula}]`);
  return parsing(KIND, async () => {
    const workbook = await open(bytes, limits);
    const count = counter(limits);
    const sheets = workbook.sheets.map((sheet) => {
      const rows = rowsOf(workbook, sheet, textOf, count).filter((cells) => cells.some(Boolean));
      return [`## Sheet: ${sheet.name}${isHidden(sheet) ? " (hidden)" : ""}`, ...rows.map(rowText)].join("\n");
    });
    return sheets.join("\n\n");
  });
}

async function open(bytes: Uint8Array, limits: ConversionLimits): Promise<Workbook> {
  checkArchive(bytes, KIND, limits);
  const charts = chartSheetsOf(bytes);
  const workbook = await readXlsx(bytes, { readStyles: true, sheets: ({ name }) => !charts.has(name) }).catch(
    (error) => {
      const span = /^Sheet (".*" spans \d+ rows x \d+ columns)/.exec(messageOf(error))?.[1];
      if (!span) throw error;
      throw new StepwellError(
        "TOO_LARGE",
        `the sheet ${span}, with cells that are only formatted. Delete the rows and columns beyond its data`,
      );
    },
  );
  if (workbook.sheets.length === 0) throw damaged(KIND, "it has no sheets");
  return workbook;
}

/** The names of the tabs that have no cells, such as one that is only a chart. The reader fails on those. */
function chartSheetsOf(bytes: Uint8Array): Set<string | undefined> {
  const listed = (path: RegExp, element: string): Record<string, string>[] =>
    partsOf(bytes, path).flatMap((xml) => attributesOf(xml, element));
  const others = listed(/^xl\/_rels\/workbook\.xml\.rels$/, "Relationship").filter(
    ({ Type }) => !Type?.endsWith("/worksheet"),
  );
  const ids = new Set(others.map(({ Id }) => Id));
  return new Set(listed(/^xl\/workbook\.xml$/, "sheet").flatMap(({ id, name }) => (ids.has(id) ? [name] : [])));
}

function isHidden({ hidden, veryHidden }: Worksheet): boolean {
  return Boolean(hidden || veryHidden);
}

/** A small file can repeat one long text in very many cells, so the length is checked as it grows. */
function counter(limits: ConversionLimits): (text: string) => string {
  let chars = 0;
  return (text) => {
    chars += text.length;
    checkLength(chars, limits);
    return text;
  };
}

/** From A1 to the last row and column that hold something. Each cell of a merged range has the range's text. */
function rowsOf(workbook: Workbook, sheet: Worksheet, textOf: TextOf, count: (text: string) => string): string[][] {
  const is1904 = workbook.dateSystem === "1904";
  let [height, width] = [0, 0];
  const texts = sheet.rows.map((values, row) =>
    values.map((value, column) => {
      const details = sheet.cells?.get(`${row},${column}`);
      const formula = value === null ? details?.formula : undefined;
      if (value === null && formula === undefined) return "";
      const place = (): string => `cell ${cellRef(row, column)} of the sheet "${sheet.name}"`;
      const text = count(textOf({ ...cellOf(value, details?.style?.numFmt, is1904), formula }, place));
      if (text !== "") [height, width] = [row + 1, Math.max(width, column + 1)];
      return text;
    }),
  );
  const rows = texts.slice(0, height).map((cells) => Array.from({ length: width }, (_, at) => cells[at] ?? ""));
  for (const { startRow, startCol, endRow, endCol } of sheet.merges ?? []) {
    const text = rows[startRow]?.[startCol] ?? "";
    for (const cells of rows.slice(startRow, endRow + 1))
      for (let at = startCol; at <= Math.min(endCol, width - 1); at++) cells[at] = count(text);
  }
  return rows;
}
