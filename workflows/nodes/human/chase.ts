/** Reminders and escalation. Both keep the same task. */
import { isStepwellError, StepwellError } from "../../contract/errors.ts";
import { durationMs } from "../../definition/common/duration.ts";
import type { NodeOf } from "../../definition/schema.ts";
import {
  ADMINS,
  barredStarterAt,
  emitTask,
  forget,
  isDue,
  isoTime,
  type OpenTask,
  once,
  peopleIn,
  publicTask,
  renderPeople,
  type StepContext,
  type Visit,
  waitingSince,
  warn,
} from "../../engine/node-api.ts";
import { showBallot } from "./ballot.ts";
import type { HumanData } from "./data.ts";

export function chase(
  ctx: StepContext,
  visit: Visit<HumanData>,
  { remind, escalate }: NodeOf<"human">,
  task: OpenTask,
): void {
  const openedAt = once(visit, `opened ${task.id}`, () => waitingSince(ctx, visit));
  if (remind) remindWhenDue(ctx, visit, task, openedAt + durationMs(remind.after), remind.every);
  if (!escalate || task.details.escalatedTo) return;
  const at = openedAt + durationMs(escalate.after);
  if (!isDue(ctx, visit, "escalation", at, `${visit.node}: escalate at ${isoTime(at)}`)) return;

  const to = escalationOf(ctx, visit, escalate.to);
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
function escalationOf(ctx: StepContext, visit: Visit<HumanData>, to: string | string[]): string[] {
  try {
    const people = peopleIn("escalate.to", renderPeople(ctx, visit, visit, "escalate", { to }).to);
    if (people.length === 0) throw new StepwellError("NO_ASSIGNEE", "escalate.to gave nobody");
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
  forget(ctx, visit, ["reminder"]);
  visit.data.remindAt = every === undefined ? null : ctx.now + durationMs(every);
  const { kind, assignees, decisions, details } = publicTask(task);
  emitTask(ctx, "task.reminded", task, undefined, { kind, assignees, decisions, details });
  remindWhenDue(ctx, visit, task, first, every);
}
