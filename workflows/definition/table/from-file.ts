/** Reads rules from the CSV file or the workbook that a business keeps. The workflow never loads this. */

import { parse } from "csv-parse/sync";
import { Exact } from "../../contract/decimal.ts";
import type { Json, JsonObject } from "../../contract/json.ts";
import { excerpt, listed, suggest } from "../../contract/text.ts";
import { folded } from "./cells.ts";
import { isList, plainColumn, typed } from "./file-column.ts";
import { type Habits, habitsOf } from "./spelling.ts";

export interface Sheet {
  name: string;
  rows: string[][];
}

interface Grid extends Sheet {
  usualMark: Habits["decimalMark"];
}

const DELIMITERS = [",", ";", "\t", "|"];
const ROWS_ABOVE_HEADER = 50;

/** Throws an error that names the cause. */
export function rulesFromCsv(text: string, inputs: string[]): JsonObject[] {
  let failure: unknown;
  const grids = DELIMITERS.flatMap((delimiter): Grid[] => {
    try {
      const options = {
        delimiter,
        relax_column_count: true,
        relax_quotes: true,
        record_delimiter: ["\r\n", "\n", "\r"],
      };
      // Where commas divide the cells, they do not mark decimals.
      return [{ name: "", rows: parse(text, options), usualMark: delimiter === "," ? "." : undefined }];
    } catch (error) {
      failure ??= error;
      return [];
    }
  });
  const grid = grids.find(({ rows }) => headerAt(rows, inputs) >= 0);
  if (!grid) throw failure ?? noHeader(grids, inputs);
  return rulesIn(grid, inputs);
}

export function rulesFromSheets(sheets: Sheet[], inputs: string[], wanted: string | undefined): JsonObject[] {
  const named = sheets.filter(({ name }) => wanted === undefined || folded(name) === folded(wanted));
  if (wanted !== undefined && named.length === 0)
    throw new Error(
      `it has no sheet "${wanted}".${suggest(
        wanted,
        sheets.map(({ name }) => name),
      )}`,
    );
  const [sheet, ...others] = named.filter(({ rows }) => headerAt(rows, inputs) >= 0);
  if (!sheet) throw noHeader(named, inputs);
  if (others.length > 0)
    throw new Error(
      `the sheets ${listed([sheet, ...others].map(({ name }) => `"${name}"`))} all have such rules. Name one as sheet`,
    );
  return rulesIn({ ...sheet, usualMark: "." }, inputs);
}

/** `Amount (EUR)`, `cost centre` and `COST_CENTRE` are the headers of `amount` and `costCentre`. */
function keyOf(header: string): string {
  return folded(header).replace(/\([^()]*\)|[^\p{L}\p{M}\p{N}]/gu, "");
}

function headerAt(rows: string[][], inputs: string[]): number {
  return rows.slice(0, ROWS_ABOVE_HEADER).findIndex((row) => {
    // A title may be the name of the only input, and fills the whole row where its cells are merged.
    const keys = new Set(row.map(keyOf).filter(Boolean));
    return keys.size > 1 && inputs.every((input) => keys.has(keyOf(input)));
  });
}

function noHeader(sheets: Sheet[], inputs: string[]): Error {
  const lacking = (row: string[]): string[] => inputs.filter((input) => !row.map(keyOf).includes(keyOf(input)));
  const [nearest = []] = sheets
    .flatMap(({ rows }) => rows.slice(0, ROWS_ABOVE_HEADER))
    .sort((a, b) => lacking(a).length - lacking(b).length || b.length - a.length);
  const found = listed(nearest.filter((cell) => cell.trim() !== "").map((cell) => excerpt(cell.trim(), 40)));
  const needed = lacking(nearest).length > 0 ? `the column ${listed(lacking(nearest))}` : "a column for an output";
  return new Error(`no header row has ${needed}${found ? `. The nearest has ${found}` : ""}`);
}

/** `Approver` is `approver`, and `Days to pay (max)` is `daysToPay`. */
function outputNameOf(header: string): string {
  const words =
    header
      .normalize("NFKC")
      .replace(/\([^()]*\)/g, "")
      .match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  const cased = words.map((word) => (word === word.toUpperCase() ? word.toLowerCase() : word));
  return cased
    .map((word, at) => (at === 0 ? word.charAt(0).toLowerCase() : word.charAt(0).toUpperCase()) + word.slice(1))
    .join("");
}

function rulesIn({ rows, usualMark }: Grid, inputs: string[]): JsonObject[] {
  const top = headerAt(rows, inputs);
  const header = rows[top] ?? [];
  const names = header.map((cell) => inputs.find((input) => keyOf(input) === keyOf(cell)) ?? outputNameOf(cell));
  const twice = names.find((name, at) => name !== "" && names.indexOf(name) < at);
  if (twice)
    throw new Error(
      `two columns are headed ${twice}. A part in brackets does not count, and a range goes into one cell`,
    );
  const body = rows
    .map((row, at) => ({ number: at + 1, cells: row.map((cell) => withoutExponent(cell.trim())) }))
    .filter(({ number, cells }) => number > top + 1 && cells.some(Boolean));
  if (body.length === 0) throw new Error("it has no rules below its header");
  for (const { number, cells } of body) checkRow(number, cells, header, names, inputs);

  requireWholeDefaults(body, names, inputs);

  const all = body.flatMap(({ cells }) => cells);
  const columns = names.flatMap((name, at): [string, Json[]][] => {
    if (name === "" || name in Object.prototype) return [];
    const cells = body.map(({ number, cells }) => ({ row: number, text: cells[at] ?? "" }));
    const texts = cells.map(({ text }) => text);
    const plain = (isInput: boolean): string[] => plainColumn(name, isInput, cells, habitsOf(texts, all, usualMark));
    if (inputs.includes(name)) return [[name, plain(true).map((cell) => cell || "-")]];
    return [[name, typed(texts.some((text) => isList(text, usualMark)) ? texts : plain(false), texts)]];
  });
  return body.map((_, row) => Object.fromEntries(columns.map(([name, values]) => [name, values[row] ?? null])));
}

/** A footnote has no conditions, and so would hold for every case. */
function requireWholeDefaults(body: { number: number; cells: string[] }[], names: string[], inputs: string[]): void {
  const hasCondition = ({ cells }: { cells: string[] }): boolean =>
    names.some((name, at) => inputs.includes(name) && cells[at]);
  const rules = body.filter(hasCondition);
  for (const { number, cells } of body.filter((row) => !hasCondition(row))) {
    const lacking = names.find(
      (name, at) => !inputs.includes(name) && !cells[at] && rules.every((rule) => rule.cells[at]),
    );
    if (lacking && rules.length > 0)
      throw new Error(`row ${number} has no conditions and no ${lacking}. Fill it in, or move it out of the table`);
  }
}

/** From 12 digits on, a spreadsheet has dropped some of them. */
function withoutExponent(cell: string): string {
  return /^-?\d(?:\.\d+)?E(?:-\d\d|\+(?:0\d|10))$/.test(cell) ? new Exact(cell).toFixed() : cell;
}

function checkRow(number: number, cells: string[], header: string[], names: string[], inputs: string[]): void {
  const failed = cells.find((cell) => /^#(?:[A-Z/0]+[!?]|N\/A)$|^\d\.\d+E\+\d\d$/.test(cell));
  if (failed)
    throw new Error(`row ${number} has ${failed}, which a spreadsheet shows in the place of a value. Mend that cell`);
  const stray = cells.find((cell, at) => cell !== "" && !header[at]?.trim());
  if (stray !== undefined)
    throw new Error(
      `row ${number} has "${excerpt(stray, 60)}" under no header. In CSV, a cell that holds the separator needs double quotes`,
    );
  const hasOutput = cells.some((cell, at) => cell !== "" && names[at] && !inputs.includes(names[at]));
  const hasCondition = cells.some((cell, at) => cell !== "" && inputs.includes(names[at] ?? ""));
  const isNote = new Set(cells.filter(Boolean)).size === 1 && cells[0] !== "" && !hasCondition;
  if (!hasOutput || isNote)
    throw new Error(
      `row ${number}, "${excerpt(cells.filter(Boolean).join(", "), 60)}", is not a whole rule. Fill it in, with - for any value, or move it out of the table`,
    );
}
