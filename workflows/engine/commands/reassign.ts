import type { Command } from "../../contract/commands.ts";
import { StepwellError } from "../../contract/errors.ts";
import { listed } from "../../contract/text.ts";
import type { Caller } from "../core/effects.ts";
import {
  authorize,
  isAdmin,
  isExcluded,
  type Plan,
  requireAdmin,
  requireStanding,
  type Standing,
} from "../core/rights.ts";
import type { OpenTask } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { emitTask, publicTask } from "../core/tasks.ts";
import { taskById, voteOf } from "./find-task.ts";

const MOST_SEATS = 200;

type Reassign = Command<"reassign">;

export function planReassign(ctx: StepContext, command: Reassign): Plan {
  const { actor, to, mode, from, comment } = command;
  const task = taskById(ctx.state, command.task);
  const caller = authorize(ctx, task.id, { actor, seats: task.seats, other: to, values: { comment } });
  const standing = requireStanding(task, caller);
  if (standing.as === "delegate")
    throw new StepwellError("FORBIDDEN", `${actor} only advises on task ${task.id}, and may not reassign it.`);
  if (from !== undefined) requireAdmin(caller, "reassign for somebody else");
  if (from !== undefined && mode !== "transfer") throw invalid("from goes with mode: transfer.");
  const vote = voteOf(ctx, task);
  // Otherwise one voter could make up the quorum with people of their own choosing.
  if (mode === "add" && vote?.isQuorum) requireAdmin(caller, "add a voter to a quorum");
  if (mode !== "remove") {
    if ((vote || mode === "delegate") && (to === "anyone" || to.startsWith("role:")))
      throw invalid(`to must be one person here, not "${to}".`);
    if (caller.other && isExcluded(task, caller.other))
      throw new StepwellError("FORBIDDEN", `${to} is excluded from task ${task.id}.`);
  }

  const seats = vote?.voters ?? task.seats;
  let change: () => void;
  if (mode === "delegate") change = planDelegation(task, command, standing, seats);
  else {
    const next = seatsAfter(task, command, caller, standing, seats, vote !== undefined);
    change = vote?.planVoters(next) ?? ((): unknown => Object.assign(task, { seats: next }));
  }
  return {
    caller,
    act: () => {
      if (mode === "add") task.addedBy.push([to, actor]);
      if (mode === "remove") task.delegations = task.delegations.filter((one) => one.from !== to && one.to !== to);
      if (mode === "transfer") task.delegations = task.delegations.filter((one) => one.from !== from && one.to !== to);
      change();
      emitTask(ctx, "task.reassigned", task, actor, { mode, to, from, comment: caller.values.comment });
      vote?.count();
    },
  };
}

function invalid(message: string): StepwellError {
  return new StepwellError("INVALID_COMMAND", message);
}

function planDelegation(task: OpenTask, { actor, to }: Reassign, standing: Standing, seats: string[]): () => void {
  if (standing.as !== "assignee")
    throw new StepwellError("FORBIDDEN", `Only an assignee of task ${task.id} may delegate it.`);
  if (to === actor || seats.includes(to) || task.delegations.some((one) => one.to === to || one.from === to)) {
    throw invalid(`${to} is already on task ${task.id}.`);
  }
  return () => task.delegations.push({ from: actor, to });
}

function seatsAfter(
  task: OpenTask,
  command: Reassign,
  caller: Caller,
  standing: Standing,
  seats: string[],
  isVote: boolean,
): string[] {
  const { to, mode, actor } = command;
  const among = `Its assignees are ${listed(publicTask(task).assignees)}.`;
  if (mode === "remove") {
    if (!seats.includes(to) && !task.delegations.some((one) => one.to === to))
      throw invalid(`${to} is not on task ${task.id}. ${among}`);
    // Otherwise one voter could do away with the others.
    const mayRemove = !isVote || isAdmin(caller) || task.addedBy.some(([added, by]) => added === to && by === actor);
    if (!mayRemove) throw new StepwellError("FORBIDDEN", "Only an admin, or whoever added them, may remove a voter.");
    if (seats.every((seat) => seat === to)) throw invalid(`That would leave nobody on task ${task.id}. Use transfer.`);
    return seats.filter((seat) => seat !== to);
  }
  if (seats.includes(to) && (isVote || mode === "add" || to === actor))
    throw invalid(`${to} is already on task ${task.id}.`);
  const own = command.from ?? ("seat" in standing ? standing.seat : undefined);
  if (mode === "add") {
    if (seats.length >= MOST_SEATS) throw new StepwellError("TOO_LARGE", `A task has at most ${MOST_SEATS} assignees.`);
    // In a sequence, whoever is added comes next after the person who asked for them.
    return seats.toSpliced(own !== undefined && seats.includes(own) ? seats.indexOf(own) + 1 : seats.length, 0, to);
  }
  const leaving = own ?? (isVote && task.seats.length === 1 ? task.seats[0] : undefined);
  if (leaving === undefined && isVote) throw invalid(`Say whose vote to transfer, with from. ${among}`);
  if (leaving === undefined) return [to];
  if (!seats.includes(leaving)) throw invalid(`${leaving} is not on task ${task.id}. ${among}`);
  return [...new Set(seats.map((seat) => (seat === leaving ? to : seat)))];
}
