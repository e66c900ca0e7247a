/** Timeouts and other deadlines. Each is fixed once, on a worker if that takes a zone or a calendar. */
import { isStepwellError, StepwellError } from "../../contract/errors.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { CALENDARS, TIME_SETTINGS } from "../../definition/expressions/runtime/hidden-names.ts";
import type { Route } from "../../definition/schema.ts";
import { type Deadline, needsCalendar } from "../../definition/time/deadline.ts";
import { DURATION_FORM, parseDuration } from "../../definition/time/duration.ts";
import { lacksOffset } from "../../definition/time/instant.ts";
import { compute, evaluateAt } from "./compute.ts";
import { scopeOf, type Viewpoint } from "./layers.ts";
import { isoTime, type StepContext } from "./step-context.ts";
import { forget, isDue, once, tagsOf } from "./work.ts";
import type { Outcome, Visit, Work } from "./work-state.ts";

const LONGEST_TEXT = 200;
/** The tags of a deadline's two steps start with these. A visit forgets them once it has the deadline. */
const TEXT = "deadline's text";
const INSTANT = "deadline's instant";

/** When the visit began to wait. Its timeouts and reminders count from then, also after an upgrade has restarted it. */
function waitingSince(ctx: StepContext, visit: Visit): number {
  visit.since ??= ctx.now;
  return visit.since;
}

/** `others` are the tags of further deadlines that count from the same moment. */
export function restartClock(ctx: StepContext, visit: Visit, others: string[] = []): void {
  delete visit.since;
  forget(ctx, visit, ["deadline", "timeout", ...others]);
  for (const tag of tagsOf(visit)) if (tag.startsWith(TEXT) || tag.startsWith(INSTANT)) forget(ctx, visit, [tag]);
}

/** The instant that a deadline's `text`, a template, comes to. Call it inside `once`, for it may wait. */
export function deadlineOf(ctx: StepContext, visit: Visit, written: Deadline): number {
  return deadlineAt(ctx, visit, visit, written);
}

/** The same for other work than a visit. */
export function deadlineAt(ctx: StepContext, work: Work, viewpoint: Viewpoint, written: Deadline): number {
  const tags = [`${TEXT} ${written.key}`, `${INSTANT} ${written.key}`] as const;
  try {
    const deadline = { ...written, text: rendered(ctx, work, viewpoint, tags[0], written.text, written.from) };
    const needs = needsCalendar(deadline.text)
      ? [TIME_SETTINGS, CALENDARS]
      : lacksOffset(deadline.text)
        ? [TIME_SETTINGS]
        : [];
    const { at } = compute(ctx, work, tags[1], () => ({
      operation: { kind: "deadline", deadline },
      data: scopeOf(
        ctx,
        viewpoint,
        needs.map((name) => [name]),
      ),
    }));
    forget(ctx, work, [...tags]);
    return Number(at);
  } catch (signal) {
    // A retry evaluates it again.
    if (isStepwellError(signal)) forget(ctx, work, [...tags]);
    throw signal;
  }
}

/** `now` is when the wait began, so that a visit which starts again keeps its deadline. */
function rendered(
  ctx: StepContext,
  work: Work,
  viewpoint: Viewpoint,
  tag: string,
  text: string,
  now: number = ctx.now,
): string {
  if (!text.includes("{{")) return text;
  const operation = { kind: "inline", templates: { text }, mostChars: LONGEST_TEXT } as const;
  return asText(evaluateAt(ctx, work, viewpoint, tag, operation, { names: { now: isoTime(now) } }).text ?? null).trim();
}

/** A deadline that counts from when the visit began to wait, kept under `tag`. */
export function fixedDeadline(ctx: StepContext, visit: Visit, tag: string, written: Omit<Deadline, "from">): number {
  try {
    return once(visit, tag, () => deadlineOf(ctx, visit, { ...written, from: waitingSince(ctx, visit) }));
  } catch (signal) {
    // The time that an incident is open must not count against those who are awaited.
    if (isStepwellError(signal)) restartClock(ctx, visit);
    throw signal;
  }
}

/** Starts the clock of a node that waits, and gives the instant at which its time is up. */
export function timeoutOf(ctx: StepContext, visit: Visit, { timeout }: { timeout?: string }): number | undefined {
  return timeout === undefined
    ? undefined
    : fixedDeadline(ctx, visit, "deadline", { key: "timeout", form: "by", text: timeout });
}

/** The outcome of a node that waits, once its time is up. `set` does not run for that. */
export function timeoutOutcome(
  ctx: StepContext,
  visit: Visit,
  node: { timeout?: string; onTimeout?: Route },
): Outcome | undefined {
  const { timeout, onTimeout } = node;
  const at = onTimeout === undefined ? undefined : timeoutOf(ctx, visit, node);
  if (at === undefined || timeout === undefined || onTimeout === undefined) return undefined;
  if (!isDue(ctx, visit, "timeout", at, `${visit.node}: times out at ${isoTime(at)}`)) return undefined;
  return { output: null, next: { route: onTimeout }, reason: `timed out ${timeoutText(timeout, at)}`, timedOut: true };
}

/** Such as `after 2d`. An expression is not quoted, since people read this who may not see the definition. */
export function timeoutText(timeout: string, at: number): string {
  return timeout.includes("{{") ? `at ${isoTime(at)}` : `after ${timeout}`;
}

/** How long one call of a model or a tool may take. */
export function callTimeoutMs(ctx: StepContext, visit: Visit, timeout: string): number {
  const tag = "call's timeout";
  const text = rendered(ctx, visit, visit, tag, timeout);
  const ms = parseDuration(text);
  if (ms) return ms;
  forget(ctx, visit, [tag]);
  throw new StepwellError("EXPRESSION_FAILED", `timeout needs ${DURATION_FORM}, and got ${excerpt(text, 60)}`);
}
