import type { Command } from "../../contract/commands.ts";
import { StepwellError } from "../../contract/errors.ts";
import { listed } from "../../contract/text.ts";
import type { Caller } from "../core/effects.ts";
import {
  authorize,
  isAdmin,
  type Plan,
  requireAdmin,
  requireNotExcluded,
  requireStanding,
  type Standing,
} from "../core/rights.ts";
import { dropUnknownWarning } from "../core/seats.ts";
import type { OpenTask } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { emitTask, isUserId, publicTask } from "../core/tasks.ts";
import { taskById, visitOf, voteOf } from "./find-task.ts";

const MOST_SEATS = 200;

type Reassign = Command<"reassign">;

export function planReassign(ctx: StepContext, command: Reassign): Plan {
  const { actor, to, mode, from, comment } = command;
  const task = taskById(ctx.state, command.task);
  const caller = authorize(ctx, task.id, { actor, seats: task.seats, other: to, values: { comment } });
  const isWithdrawal = mode === "remove" && task.delegations.some((one) => one.from === actor && one.to === to);
  const standing: Standing = isWithdrawal ? { as: "assignee", seat: actor } : requireStanding(task, caller);
  if (standing.as === "delegate")
    throw new StepwellError("FORBIDDEN", `${actor} only advises on task ${task.id}, and may not reassign it.`);
  if (from !== undefined) requireAdmin(caller, "reassign for somebody else");
  if (from !== undefined && mode !== "transfer") throw invalid("from goes with mode: transfer.");
  const vote = voteOf(ctx, task);
  // Otherwise one voter could make up the quorum with people of their own choosing.
  if (mode === "add" && vote?.isQuorum) requireAdmin(caller, "add a voter to a quorum");
  if (mode !== "remove") requireRecipient(task, to, caller);
  // An admin who has a vote must not be able to pass the task alone, by doing away with the others.
  const removesVoter =
    vote !== undefined && mode === "remove" && vote.voters.includes(to) && !wasAddedBy(task, to, actor);
  if (removesVoter && vote.voters.includes(actor) && to !== actor && isAdmin(caller))
    throw new StepwellError(
      "FORBIDDEN",
      `${actor} has a vote on task ${task.id}, so another admin has to remove a voter.`,
    );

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
      if (removesVoter) task.removedBy = [...(task.removedBy ?? []), actor];
      change();
      const seated = voteOf(ctx, task)?.voters ?? task.seats;
      // The right to remove somebody goes with their seat. Another seat that they get later is not the adder's to remove.
      task.addedBy = task.addedBy.filter(([added]) => seated.includes(added));
      for (const gone of seats.filter((seat) => !seated.includes(seat))) dropUnknownWarning(ctx, gone);
      const visit = task.kind === "human" ? visitOf(ctx.state, task) : undefined;
      if (visit) visit.reassigned = { seats: seated, addedBy: [...task.addedBy] };
      emitTask(ctx, "task.reassigned", task, actor, { mode, to, from, comment: caller.values.comment });
      vote?.count();
    },
  };
}

function requireRecipient(task: OpenTask, to: string, { other }: Caller): void {
  if (!isUserId(to)) throw invalid(`to must be one person, not "${to}". Name a user id.`);
  if (!other) return;
  requireNotExcluded(task, other, `be given task ${task.id}`);
  if (other.isUnknown)
    throw invalid(
      `"${to}" is not in the directory, and has never signed in. Check the spelling, or have them sign in first.`,
    );
}

function wasAddedBy({ addedBy }: OpenTask, person: string, actor: string): boolean {
  return addedBy.some(([added, by]) => added === person && by === actor);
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
    if (task.delegations.some((one) => one.from === actor && one.to === to)) return seats;
    // Otherwise one voter could do away with the others.
    const mayRemove = !isVote || isAdmin(caller) || wasAddedBy(task, to, actor);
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
