/** Days as a user names them, such as "yesterday" or "上周五", in the user's own zone. */
import type { ParsedResult } from "chrono-node";
import * as en from "chrono-node/en";
import * as zh from "chrono-node/zh";
import { DateTime } from "luxon";
import { zoneOf } from "../../../workflows/definition/time/zone.ts";
import { countedDays } from "./counted-days.ts";

/** The user's clock. */
export interface Clock {
  now: string;
  zone: string | undefined;
}

/** A day that a text names. "Friday" and "5 March" may be past or ahead, so the likeliest comes first of several. */
export type Mention = string[];

/** What the library does not know, or would take for another day. */
const REWORDED: [RegExp, string][] = [
  [/大前天/g, " 3 days ago "],
  [/大后天/g, " in 3 days "],
  [/(?<!\b(?:the|a|one|1) )\bday (before yesterday|after tomorrow)\b/gi, "the day $1"],
  [/\blast night\b/gi, "yesterday"],
  [/\b(this (morning|afternoon|evening)|tonight)\b/gi, "today"],
  [/\b(for \w+ (days?|weeks?|months?|years?|nights?)|now|sat|sun)\b/gi, " "],
];
const DAY_OF_MONTH = /\b(\d{1,2})(?:st|nd|rd|th)\b|(?<![\d月])(\d{1,2})\s*[号日]/g;

function todayOf({ now, zone }: Clock): DateTime {
  return DateTime.fromISO(now, { zone: zoneOf(zone), locale: "en" });
}

export function daysIn(text: string, clock: Clock): Mention[] {
  const today = todayOf(clock);
  // The library reads its reference in this machine's zone. Noon of the user's date is the same day in any.
  const noon = new Date(today.year, today.month - 1, today.day, 12);
  const counted = countedDays(text, today);
  let rest = REWORDED.reduce((reworded, [from, to]) => reworded.replace(from, to), counted.rest);
  const mentions: Mention[] = counted.days.map((day) => [day]);
  for (const parser of [zh.casual, en.casual]) {
    for (const result of parser.parse(rest, noon)) {
      const dayFirst = /^\d+[/.]\d+/.test(result.text) ? en.GB.parse(result.text, noon) : [];
      const parts = [result.start, result.end ?? []].flat();
      mentions.push(...parts.map((part) => [part, ...dayFirst.map(({ start }) => start)].flatMap(readingsOf)));
      rest = rest.replace(result.text, " ");
    }
  }
  for (const [, english, chinese] of rest.matchAll(DAY_OF_MONTH)) {
    const months = [0, -1, 1].map((months) => today.startOf("month").plus({ months }));
    mentions.push(
      months.flatMap(({ year, month }) => DateTime.utc(year, month, Number(english ?? chinese)).toISODate() ?? []),
    );
  }
  return mentions.filter(({ length }) => length > 0);
}

/** None for a time of day alone. */
function readingsOf(part: ParsedResult["start"]): string[] {
  const day = DateTime.utc(part.get("year") ?? 0, part.get("month") ?? 0, part.get("day") ?? 0);
  const around = (unit: "weeks" | "years"): DateTime[] => [0, -1, 1].map((by) => day.plus({ [unit]: by }));
  let readings: DateTime[] = part.isCertain("weekday") ? around("weeks") : [];
  if (part.isCertain("day")) readings = part.isCertain("year") ? [day] : around("years");
  return readings.flatMap((one) => one.toISODate() ?? []);
}

/** For the prompt. A small model cannot count days, so a room that asks for a date gets those around today too. */
export function datesText(clock: Clock, withNeighbours: boolean): string {
  const today = todayOf(clock);
  const day = (days: number): string => today.plus({ days }).toFormat("cccc yyyy-MM-dd");
  const text = `Today is ${day(0)} (UTC${today.toFormat("ZZ")}).`;
  return withNeighbours ? `${text} Yesterday was ${day(-1)}, and tomorrow is ${day(1)}.` : text;
}
