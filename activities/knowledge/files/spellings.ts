/** Numbers and dates as people and spreadsheets write them. */
import { isSafeNumber } from "lossless-json";
import { DateTime, Info } from "luxon";
import type { ImportOptions } from "./import-options.ts";

/** A plain space groups digits only before a decimal mark, because 612 345 678 may be a phone number. */
const GROUPED = {
  point:
    /^-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[,'’\u00a0\u202f]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|[1-9]\d{0,2}(?: \d{3})+(?=\.))(?:\.\d+)?$/,
  comma: /^-?(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[.'’\u00a0\u202f]\d{3})+|[1-9]\d{0,2}(?: \d{3})+(?=,))(?:,\d+)?$/,
};
const LONGEST_FIGURE = 40;
/** As in 1.999E+01. From E+11 on, it is as likely an id whose last digits a spreadsheet has dropped. */
const EXPONENT = /(?<=^-?\d(?:[.,]\d+)?)E(?:\+0\d|\+10|-\d\d)$/;

/** Full-width digits and signs, as in １９．９９, as the usual ones. */
function narrow(text: string): string {
  return text.replace(/[\uff0c-\uff19]/g, (char) => char.normalize("NFKC"));
}

/** Digits and what goes between them: a number, but also 007, 1.2.3 or an id of 19 digits. */
export function isFigure(text: string): boolean {
  return (
    text.length <= LONGEST_FIGURE &&
    /^[-+]?\d[\d.,'’ \u00a0\u202f]*(?:e[-+]?\d+)?$/i.test(narrow(text)) &&
    !isDate(text)
  );
}

/** The number, unless it would lose a leading zero or a digit. */
export function numberIn(written: string, mark: NonNullable<ImportOptions["decimal"]>): number | undefined {
  if (written.length > LONGEST_FIGURE) return undefined;
  const exponent = EXPONENT.exec(written)?.[0] ?? "";
  const text = narrow(written.slice(0, written.length - exponent.length));
  if (!GROUPED[mark].test(text)) return undefined;
  const plain = mark === "point" ? text.replace(/[^-\d.]/g, "") : text.replace(/[^-\d,]/g, "").replace(",", ".");
  // Adding 0 makes 0 of -0, which JSON does not keep.
  return isSafeNumber(plain) ? Number(plain + exponent) + 0 : undefined;
}

const MONTHS = Info.months("long", { locale: "en" }).map((name) => name.toLowerCase());
const DATES = [
  /^(?<year>\d{4})[-/.年](?<month>\d\d?)[-/.月](?<day>\d\d?)日?$/,
  /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[ -](?<month>[a-z]{3,9})[.,]?[ -](?<year>\d{4}|\d\d)$/i,
  /^(?<month>[a-z]{3,9})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})$/i,
  /^(?<first>\d\d?)[-/.](?<second>\d\d?)[-/.](?<year>\d{4})$/,
  // With dots, only 01.02.24 is a date, since 1.2.24 is a version.
  /^(?=\d\d\.\d\d\.|[^.]*$)(?<first>\d\d?)[-/.](?<second>\d\d?)[-/.](?<year>\d\d)$/,
];
/** As in POSIX, the year 68 is 2068 and the year 69 is 1969. */
const LAST_SHORT_YEAR = 68;

function partsOf(text: string): Record<string, string | undefined> | undefined {
  if (text.length > LONGEST_FIGURE) return undefined;
  return DATES.map((form) => form.exec(narrow(text))?.groups).find(Boolean);
}

export function isDate(text: string): boolean {
  return dateIn(text, "dmy") !== undefined || dateIn(text, "mdy") !== undefined;
}

/** In 15/03/24, the year could also be the first of the three. */
export function hasShortYear(text: string): boolean {
  return partsOf(text)?.year?.length === 2;
}

/** The date as 2024-03-15. `order` is for a spelling that does not show which part is the month. */
export function dateIn(text: string, order: NonNullable<ImportOptions["dates"]>): string | undefined {
  const parts = partsOf(text);
  if (!parts) return undefined;
  const [usualDay, usualMonth] = order === "dmy" ? [parts.first, parts.second] : [parts.second, parts.first];
  const { year = "", month = usualMonth ?? "", day = usualDay } = parts;
  const century = year.length === 4 ? 0 : Number(year) > LAST_SHORT_YEAR ? 1900 : 2000;
  const monthNumber = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  return DateTime.utc(century + Number(year), monthNumber, Number(day)).toISODate() ?? undefined;
}
