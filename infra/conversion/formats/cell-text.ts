/** A cell of a workbook as text: its value for a program, or what the sheet shows to a person. */
import { Decimal } from "decimal.js";
import { type CellValue, dateToSerial } from "hucre";
import { format, getFormatDateInfo, isDateFormat } from "numfmt";

/** Excel keeps this many, so a formula's 0.30000000000000004 is 0.3 to it. */
const DIGITS = 15;
/** Excel shows these in the order of whoever opens the file, so 1/2/2026 would be a guess. */
const READERS_OWN_DATE = /^(m\/d\/yyyy|mm-dd-yy|m\/d\/yy(yy)? h:mm)$/;

export interface Cell {
  value: CellValue;
  /** Its number format, such as `#,##0.00`. */
  pattern: string | undefined;
  /** Whether the workbook counts its days from 1904, as old ones from a Mac do. */
  is1904: boolean;
}

/** The reader takes `#,##0.00 USD` for a date's format, because of the D outside quotes. */
export function cellOf(value: CellValue, pattern: string | undefined, is1904: boolean): Cell {
  const isNumber = value instanceof Date && pattern && /#|0\.0|^0/.test(pattern) && !isDateFormat(pattern);
  return { value: isNumber ? dateToSerial(value, is1904) : value, pattern, is1904 };
}

export function valueText({ value, pattern, is1904 }: Cell): string {
  if (typeof value === "number")
    return new Decimal(Number.isSafeInteger(value) ? value : value.toPrecision(DIGITS)).toFixed();
  if (!(value instanceof Date)) return String(value ?? "").replace(/\r\n?/g, "\n");
  if (isTimeOnly(pattern)) return format("[hh]:mm:ss", dateToSerial(value, is1904));
  const toTheSecond = new Date(Math.round(value.getTime() / 1000) * 1000);
  return toTheSecond.toISOString().replace(/(T00:00:00)?\.000Z$/, "");
}

export function shownText(cell: Cell): string {
  const { value, pattern = "General", is1904 } = cell;
  const isGeneral = /^(general|@)$/i.test(pattern);
  const show = (shown: number): string =>
    format(pattern, shown, { throws: false, invalid: "", overflow: "", nbsp: false }).trim() || valueText(cell);
  // The exponent shows that the last digits are not known.
  if (typeof value === "number" && isGeneral && isTooLong(value)) return value.toExponential(DIGITS - 1);
  if (isGeneral || READERS_OWN_DATE.test(pattern)) return valueText(cell);
  if (typeof value === "number") return show(value);
  if (!(value instanceof Date)) return valueText(cell);
  return show(dateToSerial(value, is1904 && isTimeOnly(pattern)));
}

/** A number of this size has lost digits, in Excel or on its way here. */
export function isTooLong(value: CellValue): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

function isTimeOnly(pattern: string | undefined): boolean {
  if (pattern === undefined) return false;
  const { year, month, day, hours, minutes, seconds } = getFormatDateInfo(pattern);
  return !(year || month || day) && (hours || minutes || seconds);
}
