/**
 * Temporal matches a schedule against the clock on the wall. So it leaves out a time that the clocks jump over, and may
 * run one twice when they go back. This gives the exceptions that move such a time to one that occurs exactly once.
 */
import { type CalendarSpec, type CalendarSpecDescription, DAYS_OF_WEEK, MONTHS, type Range } from "@temporalio/client";
import { DAY_MS, MINUTE_MS, wallTimeAt } from "../../workflows/definition/time/zone.ts";

/** Temporal's calendars end with this year. */
const END = Date.UTC(2100, 0, 1);

/** The wall times from `start` on, for `length` milliseconds, are jumped over or repeated. */
interface Change {
  start: number;
  length: number;
}

export interface Exceptions {
  skip: CalendarSpec[];
  calendars: CalendarSpec[];
}

function changesOf(zone: string, from: number): Change[] {
  const offsetAt = (instant: number): number => wallTimeAt(instant, zone) - instant;
  const changes: Change[] = [];
  let day = Math.floor(from / DAY_MS - 1) * DAY_MS;
  for (let before = offsetAt(day); day < END; day += DAY_MS) {
    const after = offsetAt(day + DAY_MS);
    if (after === before) continue;
    let [low, high] = [day, day + DAY_MS];
    while (high - low > MINUTE_MS) {
      const middle = low + Math.floor((high - low) / MINUTE_MS / 2) * MINUTE_MS;
      if (offsetAt(middle) === before) low = middle;
      else high = middle;
    }
    changes.push({ start: high + Math.min(before, after), length: Math.abs(after - before) });
    before = after;
  }
  return changes;
}

/** Temporal describes every field as ranges, with names for months and weekdays. */
function isWithin<Unit>(ranges: Range<Unit>[], value: number, names?: readonly Unit[]): boolean {
  const numberOf = (unit: Unit): number => (names ? names.indexOf(unit) : Number(unit));
  return ranges.some(({ start, end, step }) => {
    const first = numberOf(start);
    return value >= first && value <= Math.max(first, numberOf(end)) && (value - first) % (step || 1) === 0;
  });
}

function matches(calendar: CalendarSpecDescription, wall: number): boolean {
  const time = new Date(wall);
  return (
    isWithin(calendar.minute, time.getUTCMinutes()) &&
    isWithin(calendar.hour, time.getUTCHours()) &&
    isWithin(calendar.dayOfMonth, time.getUTCDate()) &&
    isWithin(calendar.dayOfWeek, time.getUTCDay(), DAYS_OF_WEEK) &&
    isWithin(calendar.month, time.getUTCMonth(), MONTHS) &&
    (calendar.year.length === 0 || isWithin(calendar.year, time.getUTCFullYear()))
  );
}

/** The clocks change on the same few dates again and again, so one calendar stands for many years. */
function calendarsAt(walls: number[], { second }: CalendarSpecDescription): CalendarSpec[] {
  const minutesOfHour = new Map<number, number[]>();
  for (const wall of walls) {
    const minute = new Date(wall).getUTCMinutes();
    const hour = wall - minute * MINUTE_MS;
    minutesOfHour.set(hour, [...(minutesOfHour.get(hour) ?? []), minute]);
  }
  const calendars = new Map<string, CalendarSpec & { year: number[] }>();
  for (const [hour, minute] of minutesOfHour) {
    const time = new Date(hour);
    const date = { month: MONTHS[time.getUTCMonth()], dayOfMonth: time.getUTCDate(), hour: time.getUTCHours(), minute };
    const key = JSON.stringify(date);
    const year = [...(calendars.get(key)?.year ?? []), time.getUTCFullYear()];
    calendars.set(key, { ...date, second, year, comment: "The clocks change" });
  }
  return [...calendars.values()];
}

/**
 * A time moves on by as much as the clocks change, or back if it would otherwise leave its day. It stays if the schedule
 * has that other time too, as an hourly one does, which rightly runs 23 or 25 times on such a day.
 */
export function clockChangeExceptions(calendar: CalendarSpecDescription, zone: string, from: number): Exceptions {
  const [skipped, added]: [number[], number[]] = [[], []];
  const dayOf = (wall: number): number => Math.floor(wall / DAY_MS);
  for (const { start, length } of changesOf(zone, from)) {
    for (let wall = start; wall < start + length; wall += MINUTE_MS) {
      const moved = dayOf(wall + length) === dayOf(wall) ? wall + length : wall - length;
      if (!matches(calendar, wall) || matches(calendar, moved)) continue;
      // A time that is jumped over is skipped too, so that the day has one start even if the zone gives up the change.
      skipped.push(wall);
      added.push(moved);
    }
  }
  return { skip: calendarsAt(skipped, calendar), calendars: calendarsAt(added, calendar) };
}
