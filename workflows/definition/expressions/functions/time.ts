/** Timestamps and durations. The library's own read the zone of the machine. */
import { Duration } from "@marcbachmann/cel-js/evaluator";
import { addSpan, calendarFor } from "../../time/calendar.ts";
import { DURATION_FORM, isBusinessTime, parseSpan, SPAN_FORM } from "../../time/duration.ts";
import { INSTANT_FORM, parseInstant } from "../../time/instant.ts";
import { DAY_MS, wallTimeAt } from "../../time/zone.ts";
import { burn } from "../runtime/fuel.ts";
import { CALENDARS, MACHINE_DATA, TIME_SETTINGS } from "../runtime/hidden-names.ts";
import { asString, durationOf, durationText, isNumeric, nanosOf, timestampAt, wrongType } from "../runtime/values.ts";
import type { CelFunction, Functions } from "./function.ts";

const TIME_ZONE_STEPS = 200;
const STEPS_PER_DAY = 100;

/** Times in JSON are text, so text passes wherever a function takes a timestamp. */
export function asTimestamp(value: unknown, zone: string | undefined): Date {
  if (value instanceof Date) return value;
  if (zone !== undefined) burn(TIME_ZONE_STEPS);
  const instant = typeof value === "string" ? parseInstant(value, zone) : undefined;
  if (instant === undefined) throw wrongType(INSTANT_FORM, value);
  return timestampAt(instant);
}

/** A method such as `getHours`. On a duration, it gives the whole length in its unit. */
function field(read: (wall: Date) => number, unitNanos?: bigint): CelFunction {
  return {
    takes: [1, 2],
    gives: "number",
    example: [new Date(0), "UTC"],
    reads: (count) => [count === 2 ? MACHINE_DATA : TIME_SETTINGS],
    run([subject, named], { time }) {
      if (subject instanceof Duration && unitNanos && named === undefined) return nanosOf(subject) / unitNanos;
      const zone = named === undefined ? time.timeZone : asString(named);
      if (zone !== undefined) burn(TIME_ZONE_STEPS);
      return BigInt(read(new Date(wallTimeAt(asTimestamp(subject, zone).getTime(), zone))));
    },
  };
}

function dayOfYear(wall: Date): number {
  return Math.round((wall.getTime() - new Date(wall).setUTCMonth(0, 1)) / DAY_MS);
}

export const TIME: Functions = {
  timestamp: {
    takes: [1, 2],
    gives: "timestamp",
    example: ["2030-01-31", "UTC"],
    reads: (count) => [count === 2 ? MACHINE_DATA : TIME_SETTINGS],
    run: ([value, zone], { time }) =>
      isNumeric(value)
        ? timestampAt(Math.round(Number(value.valueOf()) * 1000))
        : asTimestamp(value, zone === undefined ? time.timeZone : asString(zone)),
  },
  duration: {
    takes: [1, 1],
    gives: "duration",
    run([value]) {
      if (value instanceof Duration) return value;
      const span = typeof value === "string" ? parseSpan(value) : undefined;
      if (!span) throw wrongType(DURATION_FORM, value);
      if (isBusinessTime(span))
        throw new Error(`has no fixed length for business time. Write addTime(now, "${value}")`);
      return durationOf(span.nanos);
    },
  },
  addTime: {
    takes: [2, 3],
    gives: "timestamp",
    example: [new Date(0), "1d", "default"],
    reads: () => [TIME_SETTINGS, CALENDARS],
    run([from, length, name], { time, calendars }) {
      const span = parseSpan(length instanceof Duration ? durationText(length) : asString(length));
      if (!span) throw wrongType(SPAN_FORM, length);
      if (!calendars) throw new Error("cannot reach the calendars here. Put its result into a variable with set first");
      const calendar = calendarFor(name === undefined ? time : { ...time, calendar: asString(name) }, calendars);
      // A date is read on the calendar whose days are counted, or it could be the day before there.
      const start = asTimestamp(from, isBusinessTime(span) ? calendar.timeZone : time.timeZone).getTime();
      return timestampAt(addSpan(start, span, calendar, () => burn(STEPS_PER_DAY)));
    },
  },
  ".getFullYear": field((wall) => wall.getUTCFullYear()),
  ".getMonth": field((wall) => wall.getUTCMonth()),
  ".getDayOfYear": field(dayOfYear),
  ".getDate": field((wall) => wall.getUTCDate()),
  ".getDayOfMonth": field((wall) => wall.getUTCDate() - 1),
  ".getDayOfWeek": field((wall) => wall.getUTCDay()),
  ".getHours": field((wall) => wall.getUTCHours(), 3_600_000_000_000n),
  ".getMinutes": field((wall) => wall.getUTCMinutes(), 60_000_000_000n),
  ".getSeconds": field((wall) => wall.getUTCSeconds(), 1_000_000_000n),
  ".getMilliseconds": field((wall) => wall.getUTCMilliseconds(), 1_000_000n),
};
