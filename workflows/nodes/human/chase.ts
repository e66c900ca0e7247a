/** Reminders and escalation. Both keep the same task. */
import { isStepwellError, StepwellError } from "../../contract/errors.ts";
import type { NodeOf } from "../../definition/schema.ts";
import {
  ADMINS,
  barredStarterAt,
  deadlineOf,
  emitTask,
  fixedDeadline,
  forget,
  isDue,
  isoTime,
  type OpenTask,
  peopleIn,
  publicTask,
  renderPeople,
  restartClock,
  type StepContext,
  timeoutOf,
  type Visit,
  warn,
} from "../../engine/node-api.ts";
import { showBallot } from "./ballot.ts";
import type { HumanData } from "./data.ts";

const FIRST_REMINDER = "remind.after";
const ESCALATION = "escalate.after";

/** Called before the task opens too, so that a deadline which cannot be worked out never takes a task from anybody. */
export function deadlinesOf(
  ctx: StepContext,
  visit: Visit<HumanData>,
  node: NodeOf<"human">,
): Record<"timeoutAt" | "remindAt" | "escalateAt", number | undefined> {
  const fixed = (key: string, text: string | undefined): number | undefined =>
    text === undefined ? undefined : fixedDeadline(ctx, visit, key, { key, form: "by", text });
  try {
    return {
      timeoutAt: timeoutOf(ctx, visit, node),
      remindAt: fixed(FIRST_REMINDER, node.remind?.after),
      escalateAt: fixed(ESCALATION, node.escalate?.after),
    };
  } catch (signal) {
    if (isStepwellError(signal)) restartDeadlines(ctx, visit);
    throw signal;
  }
}

export function restartDeadlines(ctx: StepContext, visit: Visit<HumanData>): void {
  restartClock(ctx, visit, [FIRST_REMINDER, ESCALATION]);
}

export function chase(ctx: StepContext, visit: Visit<HumanData>, node: NodeOf<"human">, task: OpenTask): void {
  const { remind, escalate } = node;
  const { remindAt, escalateAt: at } = deadlinesOf(ctx, visit, node);
  if (remindAt !== undefined) remindWhenDue(ctx, visit, task, remindAt, remind?.every);
  if (!escalate || at === undefined || task.details.escalatedTo) return;
  if (!isDue(ctx, visit, "escalation", at, `${visit.node}: escalate at ${isoTime(at)}`)) return;

  const to = escalationOf(ctx, visit, task, escalate.to);
  task.barredStarter &&= barredStarterAt(ctx, visit.node, to);
  const ballot = visit.data.ballot;
  if (ballot) {
    ballot.overseers = to;
    showBallot(task, ballot);
  } else task.seats = [...new Set([...task.seats, ...to])];
  task.details = { ...task.details, escalatedTo: to };
  emitTask(ctx, "task.escalated", task, undefined, { to, assignees: publicTask(task).assignees });
}

/** A task that people are working on must not be lost because nobody could be found to escalate it to. */
function escalationOf(ctx: StepContext, visit: Visit<HumanData>, task: OpenTask, to: string | string[]): string[] {
  try {
    const people = peopleIn("escalate.to", renderPeople(ctx, visit, visit, "escalate", { to }).to);
    if (people.every((one) => task.exclude.includes(one)))
      throw new StepwellError(
        "NO_ASSIGNEE",
        `escalate.to gave nobody${people.length > 0 ? " who is not excluded" : ""}`,
      );
    return people;
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    warn(ctx, {
      code: error.code,
      message: `The task was escalated to the admins: ${error.message}`,
      node: visit.node,
    });
    return [ADMINS];
  }
}

/** The next reminder counts from this one, so that an outage is followed by one reminder and not by a burst. */
function remindWhenDue(
  ctx: StepContext,
  visit: Visit<HumanData>,
  task: OpenTask,
  first: number,
  every: string | undefined,
): void {
  const { remindAt = first } = visit.data;
  if (remindAt === null) return;
  if (!isDue(ctx, visit, "reminder", remindAt, `${visit.node}: remind at ${isoTime(remindAt)}`)) return;
  visit.data.remindAt = every === undefined ? null : nextReminder(ctx, visit, every);
  forget(ctx, visit, ["reminder"]);
  const { kind, assignees, decisions, details } = publicTask(task);
  emitTask(ctx, "task.reminded", task, undefined, { kind, assignees, decisions, details });
  remindWhenDue(ctx, visit, task, first, every);
}

function nextReminder(ctx: StepContext, visit: Visit<HumanData>, every: string): number | null {
  try {
    const at = deadlineOf(ctx, visit, { key: "remind.every", form: "for", text: every, from: ctx.now });
    if (at > ctx.now || !every.includes("{{")) return at;
    throw new StepwellError("EXPRESSION_FAILED", "remind.every must be longer than nothing");
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    warn(ctx, { code: error.code, message: `There will be no more reminders: ${error.message}`, node: visit.node });
    return null;
  }
}
