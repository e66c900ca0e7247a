/** Reminders and escalation. Both keep the same task. */
import { isStepwellError, StepwellError } from "../../contract/errors.ts";
import { durationMs } from "../../definition/duration.ts";
import type { NodeOf } from "../../definition/schema.ts";
import { renderAll } from "../../engine/core/compute.ts";
import type { OpenTask, Visit } from "../../engine/core/state.ts";
import { isoTime, type StepContext, warn } from "../../engine/core/step-context.ts";
import { ADMINS, emitTask, publicTask } from "../../engine/core/tasks.ts";
import { forget, isDue, once } from "../../engine/core/work.ts";
import { ballotOf, showBallot } from "./ballot.ts";
import { peopleIn } from "./seats.ts";

export function chase(ctx: StepContext, visit: Visit, { remind, escalate }: NodeOf<"human">, task: OpenTask): void {
  const openedAt = once(visit, `opened ${task.id}`, () => ctx.now);
  if (remind) remindWhenDue(ctx, visit, task, openedAt + durationMs(remind.after), remind.every);
  if (!escalate || task.details.escalatedTo) return;
  const at = openedAt + durationMs(escalate.after);
  if (!isDue(ctx, visit, "escalation", at, `${visit.node}: escalate at ${isoTime(at)}`)) return;

  const to = escalationOf(ctx, visit, escalate.to);
  const ballot = ballotOf(visit);
  if (ballot) {
    ballot.overseers = to;
    showBallot(task, ballot);
  } else task.seats = [...new Set([...task.seats, ...to])];
  task.details = { ...task.details, escalatedTo: to };
  emitTask(ctx, "task.escalated", task, undefined, { to, assignees: publicTask(task).assignees });
}

/** A task that people are working on must not be lost because nobody could be found to escalate it to. */
function escalationOf(ctx: StepContext, visit: Visit, to: string | string[]): string[] {
  try {
    const people = peopleIn("escalate.to", renderAll(ctx, visit, "escalate", { to }).to);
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
function remindWhenDue(ctx: StepContext, visit: Visit, task: OpenTask, first: number, every: string | undefined): void {
  const { remindAt = first } = visit.data;
  if (remindAt === null) return;
  if (!isDue(ctx, visit, "reminder", Number(remindAt), `${visit.node}: remind at ${isoTime(Number(remindAt))}`)) return;
  forget(ctx, visit, ["reminder"]);
  visit.data.remindAt = every === undefined ? null : ctx.now + durationMs(every);
  const { kind, assignees, decisions, details } = publicTask(task);
  emitTask(ctx, "task.reminded", task, undefined, { kind, assignees, decisions, details });
  remindWhenDue(ctx, visit, task, first, every);
}
