/** The one reader of dates and times, for definitions, expressions, the configuration and the command line. */
import { DAY_MS, instantAt } from "./zone.ts";

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,12})?)?) ?(Z|[+-]\d\d(?::?\d\d)?)?)?$/i;

export const INSTANT_FORM = 'a date or a time such as "2030-01-31" or "2030-01-31T09:00:00Z"';

/** Epoch milliseconds of an ISO 8601 date or time. Without an offset it is read in `zone`, or else in UTC. */
export function parseInstant(text: string, zone?: string): number | undefined {
  const [, date, time = "00:00", offset] = ISO.exec(text) ?? [];
  if (date === undefined) return undefined;
  const suffix = offset?.length === 3 ? `${offset}:00` : (offset ?? "Z");
  const read = Date.parse(`${date}T${time}${suffix.toUpperCase()}`);
  if (Number.isNaN(read) || !new Date(`${date}T00:00Z`).toISOString().startsWith(date)) return undefined;
  return offset === undefined ? instantAt(read, zone) : read;
}

/** The same, except that a date with no time lasts through that day, as a due date or the last day of a holiday does. */
export function parseEnd(text: string, zone?: string): number | undefined {
  const day = isDate(text) ? parseInstant(text) : undefined;
  return day === undefined ? parseInstant(text, zone) : instantAt(day + DAY_MS, zone);
}

export function isDate(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && parseInstant(text) !== undefined;
}

/** Whether the text is a date or a time that means different instants in different zones. */
export function lacksOffset(text: string): boolean {
  const match = ISO.exec(text);
  return match !== null && match[3] === undefined;
}
