/**
 * Rewrites the numbers and dates of a saved table in the one spelling that rules use. `5.000` and `03/04/2030` have two
 * meanings, so the rest of the file must tell which.
 */
import { Exact } from "../../contract/decimal.ts";
import { isDate } from "../time/instant.ts";

/** Undefined where the file does not tell. */
export interface Habits {
  decimalMark: "." | "," | undefined;
  /** No number has shown the mark. It is only the usual one for this kind of file. */
  isMarkAssumed: boolean;
  isDayFirst: boolean | undefined;
}

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const MONTH = `(${MONTHS.join("|")})[a-z]*\\.?`;
const YEAR_FIRST = /\b(\d{4})(?:[-/.]|年 ?)(\d\d?)(?:[-/.]|月 ?)(\d\d?)(?:日|[T ]00:00(?::00)?\b|\b)/g;
const YEAR_LAST = /(?<!\d[./]|\d)(\d\d?)([-/.])(\d\d?)\2(\d{4}|(?<=[./])\d\d)(?!\d|[./]\d)/g;
const DAY_MONTH = new RegExp(`\\b(\\d\\d?)[-. ]+${MONTH}[-, ]+(\\d{4})\\b`, "gi");
const MONTH_DAY = new RegExp(`\\b${MONTH} (\\d\\d?),? (\\d{4})\\b`, "gi");
const ISO_DATE = /\d{4}-\d\d-\d\d/g;
/** A space sets thousands apart only before exactly three digits. */
const NUMBER = /\d+(?:[.,'’]\d+| \d{3}(?!\d))*(?: ?%)?/g;
const CURRENCY = / ?(?:\p{Sc}|\b(?:EUR|USD|GBP|CHF|CNY|RMB|JPY)\b|元) ?/gu;
/** What may stand around the values of a cell that only compares. */
const GLUE = /^(?:[\s<>=≤≥≠!()[\],;、.~+&−–—-]|\b(?:and|to|not|null)\b)*$/i;

function isoDate(year: string, month: number | string, day: string): string {
  return `${year}-${String(month).padStart(2, "0")}-${day.padStart(2, "0")}`;
}

function withPlainDates(cell: string, { isDayFirst }: Habits): string {
  const monthOf = (name: string): number => MONTHS.indexOf(name.toLowerCase()) + 1;
  return cell
    .replace(YEAR_FIRST, (_, year, month, day) => isoDate(year, month, day))
    .replace(DAY_MONTH, (_, day, month, year) => isoDate(year, monthOf(month), day))
    .replace(MONTH_DAY, (_, month, day, year) => isoDate(year, monthOf(month), day))
    .replace(YEAR_LAST, (date, first: string, mark: string, second: string, year: string) => {
      if (year.length === 2) throw new Error(`has the date ${date}. Write its year in full`);
      const dayLeads = dayLeadsIn(first, mark, second) ?? isDayFirst;
      if (dayLeads === undefined && Number(first) !== Number(second))
        throw new Error(
          `could mean ${isoDate(year, second, first)} or ${isoDate(year, first, second)}. Write one of those`,
        );
      return dayLeads ? isoDate(year, second, first) : isoDate(year, first, second);
    });
}

function dayLeadsIn(first: string, mark: string, second: string): boolean | undefined {
  if (mark === "." || Number(first) > 12) return true;
  return Number(second) > 12 ? false : undefined;
}

/** The decimal mark that a number shows by itself, as `1,234.5`, `1.000.000` and `0,25` do. */
function markShownBy(number: string): Habits["decimalMark"] {
  const digits = number.replace(/[ '’%]/g, "");
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(number.replace(/ ?%/, ""))) return undefined;
  if (/^(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)\.\d+$|^[1-9]\d{0,2}(?:,\d{3}){2,}$/.test(digits)) return ".";
  return /^(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+),\d+$|^[1-9]\d{0,2}(?:\.\d{3}){2,}$/.test(digits) ? "," : undefined;
}

function plainNumber(number: string, { decimalMark, isMarkAssumed }: Habits): string {
  if (/^\d+$/.test(number)) return number;
  const digits = number.replace(/[ '’%]/g, "");
  const mark = markShownBy(number) ?? decimalMark;
  const isUnclear = mark === undefined || (isMarkAssumed && /^[1-9]\d*\.\d00$/.test(digits));
  if (isUnclear && /^\d{1,3}[.,]\d{3}$/.test(digits))
    throw new Error(
      `could mean ${Number(digits.replace(",", "."))} or ${digits.replace(/[.,]/, "")}. Write one of those`,
    );
  const [whole = "", fraction = "0", ...more] = digits.split(mark ?? ".");
  if (more.length > 0 || !/^\d+$/.test(fraction) || !/^(?:\d+|\d{1,3}(?:,\d\d)*(?:[.,]\d{3})+)$/.test(whole))
    throw new Error("is no number that can be read. Write one as 5000 or 12.5, and a list as 1, 2, 3");
  return new Exact(`${whole.replace(/[.,]/g, "")}.${fraction}`).div(number.endsWith("%") ? 100 : 1).toFixed();
}

function tidied(cell: string): string {
  return cell.normalize("NFKC").replace(/\s+/g, " ").trim();
}

function withoutDates(text: string): string {
  return [YEAR_FIRST, DAY_MONTH, MONTH_DAY, YEAR_LAST].reduce((rest, date) => rest.replace(date, " "), text);
}

/** Whether it holds nothing but numbers or dates, and the signs that compare them. */
export function isNumeric(cell: string): boolean {
  const text = tidied(cell);
  return /\d/.test(text) && GLUE.test(withoutDates(text).replace(CURRENCY, "").replace(NUMBER, ""));
}

/**
 * How a column is to be read. Of the `others`, only plain amounts and dates count, since `4.1` may be a clause and `1,2` a
 * list. `usualMark` is the decimal mark of files of this kind, if they have one.
 */
export function habitsOf(column: string[], others: string[], usualMark: Habits["decimalMark"]): Habits {
  const texts = [...column, ...others.filter((cell) => !/^[1-9]\d*(?:\.\d+|(?:,\d+)+)$/.test(cell))]
    .filter(isNumeric)
    .map(tidied);
  const only = <T>(found: (T | undefined)[]): T | undefined => {
    const kinds = new Set(found.filter((one) => one !== undefined));
    return kinds.size === 1 ? [...kinds][0] : undefined;
  };
  const marks = texts.flatMap((text) => withoutDates(text).match(NUMBER) ?? []).map(markShownBy);
  const orders = texts
    .flatMap((text) => [...text.matchAll(YEAR_LAST)])
    .map(([, first = "", mark = "", second = ""]) => dayLeadsIn(first, mark, second));
  return {
    decimalMark: marks.some(Boolean) ? only(marks) : usualMark,
    isMarkAssumed: !marks.some(Boolean),
    isDayFirst: only(orders),
  };
}

export function currenciesIn(cells: string[]): string[] {
  return [...new Set(cells.flatMap((cell) => tidied(cell).match(CURRENCY) ?? []).map((sign) => sign.trim()))];
}

/** For a cell that `isNumeric`. Throws an error whose message follows the cell's text in a sentence. */
export function inPlainSpelling(cell: string, habits: Habits): string {
  const text = withPlainDates(tidied(cell), habits)
    .replace(CURRENCY, "")
    .replace("−", "-")
    .replace(/([<>]=?)(?=[\d-])/g, "$1 ");
  const missing = text.match(ISO_DATE)?.find((date) => !isDate(date));
  if (missing) throw new Error(`has the date ${missing}, which does not exist`);
  return text.replace(NUMBER, (number) => plainNumber(number, habits));
}
