/** Business days and hours. */
import { own } from "../../contract/json.ts";
import { suggest } from "../../contract/text.ts";
import { isBusinessTime, msOf, type Span } from "./duration.ts";
import { DAY_MS, instantAt, MINUTE_MS, wallTimeAt } from "./zone.ts";

/** In the order of `Date.getUTCDay`. */
export const WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"] as const;

export type Calendar = {
  timeZone?: string;
  workdays?: string[];
  /** Such as `09:00-12:00`, in order. */
  hours?: string[];
  /** Each is a date, or `FIRST..LAST`. */
  holidays?: string[];
  /** The same, for days that are worked although they fall on a weekend. */
  extraWorkdays?: string[];
};
export type Calendars = Record<string, Calendar>;

/** What a definition says about time. */
export type TimeSettings = { timeZone?: string; calendar?: string };

const DEFAULT_WORKDAYS = ["mon", "tue", "wed", "thu", "fri"];
const DEFAULT_HOURS = ["09:00-17:00"];
const MOST_DAYS = 40_000;

/** The calendar that a definition works by. One that names no zone has the definition's. */
export function calendarFor({ timeZone, calendar: name }: TimeSettings, calendars: Calendars): Calendar {
  const found = own(calendars, name ?? "default");
  if (!found && name !== undefined && name !== "default")
    throw new Error(`the configuration has no calendar "${name}".${suggest(name, Object.keys(calendars))}`);
  return { ...found, timeZone: found?.timeZone ?? timeZone };
}

/** Adds the business days, then the business hours, then the rest. `onDay` is called for each day that is looked at. */
export function addSpan(from: number, span: Span, calendar: Calendar, onDay: () => void = () => {}): number {
  if (!isBusinessTime(span)) return from + msOf(span.nanos);
  const afterDays = addDays(from, span.businessDays, calendar, onDay);
  return addHours(afterDays, span.businessMs, calendar, onDay) + msOf(span.nanos);
}

/** The same time on the clock, so many working days later. */
function addDays(from: number, count: number, calendar: Calendar, onDay: () => void): number {
  if (count === 0) return from;
  const wall = wallTimeAt(from, calendar.timeZone);
  const step = Math.sign(count) * DAY_MS;
  const today = midnightOf(wall);
  const days = workingDays(today + step, step, calendar, onDay);
  let day = today;
  for (let left = Math.abs(count); left > 0; left--) day = days.next().value;
  return instantAt(day + (wall - today), calendar.timeZone);
}

function addHours(from: number, ms: number, calendar: Calendar, onDay: () => void): number {
  if (ms === 0) return from;
  const { timeZone, hours = DEFAULT_HOURS } = calendar;
  const sign = Math.sign(ms);
  const periods = hours.map(minutesOf);
  // Going backwards, each period is entered at its end.
  const inOrder = sign > 0 ? periods : periods.map((period) => period.toReversed()).toReversed();
  const days = workingDays(midnightOf(wallTimeAt(from, timeZone)), sign * DAY_MS, calendar, onDay);
  for (let left = Math.abs(ms); ; ) {
    const day = days.next().value;
    for (const period of inOrder) {
      const [entry = 0, exit = 0] = period.map((minute) => instantAt(day + minute * MINUTE_MS, timeZone));
      const start = sign > 0 ? Math.max(entry, from) : Math.min(entry, from);
      const length = Math.max(0, sign * (exit - start));
      if (length >= left) return start + sign * left;
      left -= length;
    }
  }
}

/** The minutes of the day at which `09:00-17:00` opens and closes. */
export function minutesOf(period: string): number[] {
  return period.split("-").map((time) => time.split(":").reduce((minutes, part) => minutes * 60 + Number(part), 0));
}

function midnightOf(wall: number): number {
  return Math.floor(wall / DAY_MS) * DAY_MS;
}

function* workingDays(first: number, step: number, calendar: Calendar, onDay: () => void): Generator<number, never> {
  const { workdays = DEFAULT_WORKDAYS, holidays = [], extraWorkdays = [] } = calendar;
  for (let passed = 0; passed < MOST_DAYS; passed++) {
    onDay();
    const day = new Date(first + passed * step);
    const date = day.toISOString().slice(0, 10);
    const covers = (dates: string): boolean => dates.slice(0, 10) <= date && date <= dates.slice(-10);
    const isUsual = workdays.includes(WEEKDAYS[day.getUTCDay()] ?? "") && !holidays.some(covers);
    if (isUsual || extraWorkdays.some(covers)) yield day.getTime();
  }
  throw new Error("the calendar does not have that much working time in 100 years");
}
