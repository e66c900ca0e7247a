/** Reminders and escalation. Both keep the same task. */
import { durationMs } from "../../definition/duration.ts";
import type { NodeOf } from "../../definition/schema.ts";
import { renderAll } from "../../engine/compute.ts";
import { isoTime, type Run } from "../../engine/run.ts";
import type { OpenTask, Visit } from "../../engine/state.ts";
import { emitTask, publicTask } from "../../engine/tasks.ts";
import { forget, isDue, once } from "../../engine/work.ts";
import { ballotOf, showBallot } from "./ballot.ts";
import { peopleIn } from "./seats.ts";

export function chase(run: Run, visit: Visit, { remind, escalate }: NodeOf<"human">, task: OpenTask): void {
  const openedAt = once(visit, `opened ${task.id}`, () => run.now);
  if (remind) remindWhenDue(run, visit, task, openedAt + durationMs(remind.after), remind.every);
  if (!escalate || task.details.escalatedTo) return;
  const at = openedAt + durationMs(escalate.after);
  if (!isDue(run, visit, "escalation", at, `${visit.node}: escalate at ${isoTime(at)}`)) return;

  const to = peopleIn("escalate.to", renderAll(run, visit, "escalate", { to: escalate.to }).to);
  const ballot = ballotOf(visit);
  if (ballot) {
    ballot.overseers = to;
    showBallot(task, ballot);
  } else task.seats = [...new Set([...task.seats, ...to])];
  task.details = { ...task.details, escalatedTo: to };
  emitTask(run, "task.escalated", task, undefined, { to, assignees: publicTask(task).assignees });
}

/** The next reminder counts from this one, so that an outage is followed by one reminder and not by a burst. */
function remindWhenDue(run: Run, visit: Visit, task: OpenTask, first: number, every: string | undefined): void {
  const { remindAt = first } = visit.data;
  if (remindAt === null) return;
  if (!isDue(run, visit, "reminder", Number(remindAt), `${visit.node}: remind at ${isoTime(Number(remindAt))}`)) return;
  forget(run, visit, ["reminder"]);
  visit.data.remindAt = every === undefined ? null : run.now + durationMs(every);
  const { kind, assignees, decisions, details } = publicTask(task);
  emitTask(run, "task.reminded", task, undefined, { kind, assignees, decisions, details });
  remindWhenDue(run, visit, task, first, every);
}
