/** From what a node says about time to the instant at which it is up. */
import { messageOf, StepwellError } from "../../contract/errors.ts";
import { excerpt } from "../../contract/text.ts";
import { addSpan, type Calendars, calendarFor, type TimeSettings } from "./calendar.ts";
import { isBusinessTime, LONGEST_MS, msOf, parseSpan, SPAN_FORM } from "./duration.ts";
import { INSTANT_FORM, parseEnd, parseInstant } from "./instant.ts";

/** `for` is a length of time and `until` a time. `by` is either, and a date without a time lasts through that day. */
export type DeadlineForm = "for" | "until" | "by";

export const DEADLINE_FORMS: Record<DeadlineForm, string> = {
  for: SPAN_FORM,
  until: INSTANT_FORM,
  by: `${SPAN_FORM}, or a date or a time`,
};

export type Deadline = {
  /** The key that it stands under, for messages. */
  key: string;
  form: DeadlineForm;
  text: string;
  from: number;
};

export function needsCalendar(text: string): boolean {
  const span = parseSpan(text);
  return span !== undefined && isBusinessTime(span);
}

/** Epoch milliseconds, which may lie in the past. Throws `EXPRESSION_FAILED`. */
export function instantOf({ key, form, text, from }: Deadline, settings: TimeSettings, calendars: Calendars): number {
  const span = form === "until" ? undefined : parseSpan(text);
  if (span && Math.abs(msOf(span.nanos)) <= LONGEST_MS) {
    try {
      return addSpan(from, span, isBusinessTime(span) ? calendarFor(settings, calendars) : {});
    } catch (error) {
      throw new StepwellError("EXPRESSION_FAILED", `${key} is ${text}, but ${messageOf(error)}`);
    }
  }
  const instant = form === "for" ? undefined : (form === "by" ? parseEnd : parseInstant)(text, settings.timeZone);
  if (instant !== undefined) return instant;
  throw new StepwellError("EXPRESSION_FAILED", `${key} needs ${DEADLINE_FORMS[form]}, and got ${excerpt(text, 60)}`);
}
