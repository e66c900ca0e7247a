/** One column of a saved table, as the cells of rules. */
import { messageOf } from "../../contract/errors.ts";
import { losesDigits } from "../../contract/exact-numbers.ts";
import type { Json } from "../../contract/json.ts";
import { excerpt, listed } from "../../contract/text.ts";
import { isDate } from "../time/instant.ts";
import { currenciesIn, type Habits, inPlainSpelling, isNumeric } from "./spelling.ts";

export function plainColumn(
  name: string,
  isInput: boolean,
  cells: { row: number; text: string }[],
  habits: Habits,
): string[] {
  const texts = cells.map(({ text }) => text);
  const compares = isInput && texts.some((text) => /^[<>≤≥]/.test(text));
  // In a column of words, `1,5` or `01.02.03` is a name like the others.
  if (!compares && !texts.every((text) => isNumeric(text) || isNeutral(text))) return texts;
  const currencies = currenciesIn(texts);
  if (currencies.length > 1)
    throw new Error(`the column ${name} mixes ${listed(currencies)}. Give the currency a column of its own`);
  const figures = texts.filter((text) => /[1-9]/.test(text) && isNumeric(text));
  if (new Set(figures.map((text) => text.includes("%"))).size > 1)
    throw new Error(`the column ${name} has some numbers with % and some without`);
  return cells.map(({ row, text }) => {
    try {
      if (isInput && /^\d+(?:,[1-9]\d*)+$/.test(text))
        throw new Error("could be a number or a list. Write a number as 100200 or 1.5, and a list as 100, 200");
      return isNumeric(text) && (isInput || !isCode(text)) ? inPlainSpelling(text, habits) : text;
    } catch (error) {
      throw new Error(`in row ${row}, "${excerpt(text, 60)}" under ${name} ${messageOf(error)}`);
    }
  });
}

/** Such as the ids `101,102`. Numbers of one length are seldom the parts of an amount. */
export function isList(cell: string, usualMark: Habits["decimalMark"]): boolean {
  if (!/^[1-9]\d*(?:,[1-9]\d*)+$/.test(cell)) return false;
  const [first = 0, ...others] = cell.split(",").map(({ length }) => length);
  return others.every((length) => length === first) && (first >= 3 || usualMark === ".");
}

function isNeutral(cell: string): boolean {
  return /^(?:[-–—*]?|any|null|not ?\(null\))$/i.test(cell) || cell.includes("{{");
}

/** An output such as a phone number, an account or a clause of a policy, which stays as it is written. */
function isCode(cell: string): boolean {
  return /^\+|^0\d+(?:[ -]|$)|^\d+(?:\.\d\d?){2,}$/.test(cell) && !/^\d\d?-\d\d?-\d{4}$/.test(cell);
}

/** A column's outputs are all numbers, all true or false, all dates, or else text as it is `written`. */
export function typed(cells: string[], written: string[]): Json[] {
  const values = cells.filter((cell) => !isNone(cell) && !cell.includes("{{"));
  const areNumbers = values.every((cell) => /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(cell) && !losesDigits(cell));
  const areTruths = values.every((cell) => /^(?:true|false)$/i.test(cell));
  const areDates = values.every(isDate);
  return cells.map((cell, at) => {
    if (isNone(cell)) return null;
    if (cell.includes("{{")) return cell;
    return areNumbers
      ? Number(cell)
      : areTruths
        ? cell.toLowerCase() === "true"
        : areDates
          ? cell
          : (written[at] ?? cell);
  });
}

function isNone(cell: string): boolean {
  return /^[-–—]?$/.test(cell);
}
