/** The configuration's `calendars`. */
import { z } from "zod";
import { minutesOf, WEEKDAYS } from "./calendar.ts";
import { isDate } from "./instant.ts";
import { isTimeZone, ZONE_FORM } from "./zone.ts";

const DAY_NAMES = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const HOURS_FORM = 'must be such as "09:00-17:00", or a list of those in order. Split a night shift at 24:00';
const DATES_FORM = 'must be a date such as "2030-12-25", or "2030-12-24..2030-12-26"';

export const timeZoneSchema = z.string().refine(isTimeZone, `must be ${ZONE_FORM}`);

const weekday = z
  .string()
  .toLowerCase()
  .transform((name) => (DAY_NAMES.includes(name) ? name.slice(0, 3) : name))
  .pipe(z.enum(WEEKDAYS));

const period = z.string().regex(/^(?:[01]?\d|2[0-3]):[0-5]\d ?- ?(?:(?:[01]?\d|2[0-3]):[0-5]\d|24:00)$/, HOURS_FORM);

function areInOrder(periods: string[]): boolean {
  const minutes = periods.flatMap(minutesOf);
  // A period may open when the one before it closes.
  return minutes.every((minute, at) => minute >= (minutes[at - 1] ?? 0) + (at % 2));
}

const dates = z.array(
  z.string(DATES_FORM).refine((text) => {
    const [first = "", last = first, ...more] = text.split("..");
    return isDate(first) && isDate(last) && first <= last && more.length === 0;
  }, DATES_FORM),
);

export const calendarsSchema = z.record(
  z.string().min(1),
  z
    .strictObject({
      timeZone: timeZoneSchema,
      workdays: z.array(weekday).min(1),
      hours: z
        .union([period.transform((one) => [one]), z.array(period).min(1)], HOURS_FORM)
        .refine(areInOrder, HOURS_FORM),
      holidays: dates,
      extraWorkdays: dates,
    })
    .partial(),
);

export type CalendarsSetting = z.input<typeof calendarsSchema>;
