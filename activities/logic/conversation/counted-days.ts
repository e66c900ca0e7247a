/** Days that are counted from today, of which the date library reads only a part: "a week from tomorrow", "下下周一". */
import type { DateTime } from "luxon";
import { numbersIn } from "./numbers.ts";

type Rule = [RegExp, (today: DateTime, parts: string[]) => DateTime | undefined];

const WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const WEEKDAY = `(${WEEKDAYS.join("|")})`;
const NEAR_DAYS = ["yesterday", "today", "tomorrow"];
const NEAR_DAY = `(${NEAR_DAYS.join("|")})`;
const COUNT = "(\\d{1,3}|[一二两三四五六七八九十]{1,3})";
const WEEK = "(?:周|星期|礼拜)";
const WHICH = "(上{1,3}|下{1,3}|这|本)个?";

const rule = (pattern: string, dayOf: Rule[1]): Rule => [new RegExp(pattern, "gi"), dayOf];
const countOf = (word: string): number => [...numbersIn(word)][0] ?? 1;
/** "下下" is two ahead, and "上" is one back. */
const stepsOf = (which: string): number =>
  which.startsWith("下") ? which.length : which.startsWith("上") ? -which.length : 0;
const near = (today: DateTime, word: string): DateTime => today.plus({ days: NEAR_DAYS.indexOf(word) - 1 });
/** Weeks begin on Monday, which is day 0. */
const inWeek = (today: DateTime, weeks: number, days: number): DateTime => today.startOf("week").plus({ weeks, days });

const RULES: Rule[] = [
  rule(
    `\\b(a|one|two|three|four|five|six|\\d{1,3}) (day|week|month)s? (from|ago) ${NEAR_DAY}\\b`,
    (today, [count = "", unit = "", way, day = ""]) =>
      near(today, day).plus({ [unit]: countOf(count) * (way === "ago" ? -1 : 1) }),
  ),
  rule("\\b(today|tomorrow) week\\b", (today, [day = ""]) => near(today, day).plus({ weeks: 1 })),
  rule(`\\b${WEEKDAY} after next\\b`, (today, [day = ""]) => inWeek(today, 2, WEEKDAYS.indexOf(day))),
  rule(`\\b${WEEKDAY},? (?:of )?(last|this|next) week\\b`, (today, [day = "", which = ""]) =>
    inWeek(today, ["last", "this", "next"].indexOf(which) - 1, WEEKDAYS.indexOf(day)),
  ),
  rule(`${WHICH}${WEEK}(?:的?${WEEK})?([一二三四五六日天])`, (today, [which = "", day = ""]) =>
    inWeek(today, stepsOf(which), Math.min("一二三四五六日天".indexOf(day), 6)),
  ),
  rule(`${WHICH}月的?${COUNT}[号日]`, (today, [which = "", day = ""]) => {
    const month = today.startOf("month").plus({ months: stepsOf(which) });
    const found = month.set({ day: countOf(day) });
    return found.month === month.month ? found : undefined;
  }),
  rule("(去|明)年的?今天", (today, [which]) => today.plus({ years: which === "去" ? -1 : 1 })),
  rule(`${COUNT}\\s*(天|个?${WEEK}|个月)[以之]?(前|后)`, (today, [count = "", unit, way]) =>
    today.plus({
      [unit === "天" ? "days" : unit === "个月" ? "months" : "weeks"]: countOf(count) * (way === "前" ? -1 : 1),
    }),
  ),
];

/** The days, and the text without the words that name them. */
export function countedDays(text: string, today: DateTime): { days: string[]; rest: string } {
  const days: string[] = [];
  let rest = text;
  for (const [pattern, dayOf] of RULES) {
    for (const [, ...parts] of rest.matchAll(pattern)) {
      const day = dayOf(
        today,
        parts.map((part) => part.toLowerCase()),
      )?.toISODate();
      if (day) days.push(day);
    }
    rest = rest.replace(pattern, " ; ");
  }
  return { days, rest };
}
