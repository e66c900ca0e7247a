import type { Command } from "../../contract/commands.ts";
import { StepwellError } from "../../contract/errors.ts";
import { own } from "../../contract/json.ts";
import { areSiblings } from "../../definition/graph.ts";
import { isInSpans, parentOf } from "../core/branches.ts";
import { authorize, isAdmin, type Plan, requireAdmin, requireStanding } from "../core/rights.ts";
import type { State, Target } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { openVisits } from "../core/waiting.ts";
import { ask, awaitStored, forget } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import { planSendBack } from "../send-back/plan.ts";
import {
  backTargets,
  branchesBehind,
  holderOf,
  isBeingAbandoned,
  noSuchTarget,
  spansAfter,
} from "../send-back/targets.ts";
import { renameTarget } from "../upgrade/rename.ts";
import { impliedTask, taskById, visitOf, voteOf } from "./find-task.ts";

export function planRouteBack(ctx: StepContext, command: Command<"routeBack">): Plan {
  const { state } = ctx;
  const { actor, comment, force } = command;
  const named = command.task === undefined ? undefined : taskById(state, command.task);
  const caller = authorize(ctx, "sender", {
    actor,
    seats: state.tasks.open.flatMap(({ seats }) => seats),
    values: { comment },
  });
  const returns = command.then === "return";
  // An admin who names no task sends back from anywhere, and so is not tied to a task that happens to be theirs.
  const task = named ?? (isAdmin(caller) ? undefined : impliedTask(state, caller));
  if (!task) requireAdmin(caller, "send back work that is not theirs");
  else if (requireStanding(task, caller).as === "delegate") {
    throw new StepwellError("FORBIDDEN", `${actor} only advises on task ${task.id}, and may not send it back.`);
  }
  if (force) requireAdmin(caller, "force a send-back");

  const [only, another] = openVisits(state).filter(({ abandoned }) => !abandoned);
  const from = task ? visitOf(state, task) : another ? undefined : only;
  const isAboutSweep = "unreached" in (state.works[task?.work ?? ""] ?? {});
  if (task && !isAboutSweep && (!from || from.abandoned))
    throw new StepwellError("BUSY", `Task ${task.id} belongs to work that is already being withdrawn.`);
  const target = findTarget(ctx, command.to, task ? from : undefined);
  const votes = task && voteOf(ctx, task)?.remarks;
  return {
    caller,
    act: planSendBack(ctx, {
      target,
      from,
      returns,
      force,
      by: actor,
      comment: caller.values.comment,
      feedback: votes?.length ? { votes } : undefined,
    }),
  };
}

function findTarget(ctx: StepContext, to: string | number, from: Visit | undefined): Target {
  const wanted = typeof to === "string" && /^\d{1,15}$/.test(to) ? Number(to) : to;
  const latest = backTargets(ctx, from).find(({ node, visit }) => node === wanted || visit === wanted);
  const target = latest ?? (typeof wanted === "number" ? locate(ctx, wanted, from) : undefined);
  if (!target) throw noSuchTarget(ctx, from, wanted);
  return target;
}

/** The state knows only each node's latest visit. An earlier one, in a loop, is looked up in the records. */
function locate(ctx: StepContext, visit: number, from: Visit | undefined): Target | undefined {
  const { state, definition } = ctx;
  if (visit > state.counters.visit) return undefined;
  const work = state.services.commands;
  // Any send-back since the look-up may have outdated its answer.
  const tag = `visit ${visit} after ${state.counters.sendBack}`;
  awaitStored(ctx, work, `flush for ${tag}`);
  const found = ask(ctx, work, tag, () => ({
    type: "locate",
    request: { visit },
    summary: `look up visit ${visit}`,
  }));
  const target = renameTarget(state, found.target);
  if (target && !isStillHeld(state, target)) {
    forget(ctx, work, [tag, `flush for ${tag}`]);
    return locate(ctx, visit, from);
  }
  if (!target || isBeingAbandoned(state, target) || (from && areSiblings(definition, from.node, target.node)))
    return undefined;
  const holder = branchesBehind(state, from).find(({ id }) => id === holderOf(target));
  const latest = own(holder?.overlay.livePath, target.node);
  return latest && latest.visit >= visit ? target : undefined;
}

/**
 * False if a join has taken the target out of its branch since the look-up, whether or not a later round has opened it
 * again.
 */
function isStillHeld(state: State, target: Target): boolean {
  const holder = holderOf(target);
  return holder in state.branches && (parentOf(state, holder)?.region?.firstVisit ?? 0) <= target.visit;
}

export function planRetract(ctx: StepContext, { actor, task: id, comment }: Command<"retract">): Plan {
  const { state } = ctx;
  const caller = authorize(ctx, "sender", { actor, values: { comment } });
  const open = state.tasks.open.find((task) => task.id === id);
  if (open) {
    const vote = voteOf(ctx, open);
    if (!vote)
      throw new StepwellError("INVALID_COMMAND", `Task ${id} is still open, so there is no decision to take back.`);
    return { caller, act: vote.planRetraction(actor) };
  }

  const tooLate = (why: string): StepwellError =>
    new StepwellError("TASK_CLOSED", `Task ${id} cannot be taken back: ${why}.`);
  const [node, decision] = Object.entries(state.tasks.lastDecisions).find(([, { task }]) => task === id) ?? [];
  if (!decision) throw tooLate("it is not the latest decision at any node");
  if (decision.by !== actor)
    throw new StepwellError("FORBIDDEN", `The last to act on task ${id} was ${decision.by}, not ${actor}.`);
  const target = backTargets(ctx, undefined).find(({ visit }) => visit === decision.visit);
  if (!target) throw tooLate(`that visit of "${node}" is no longer on the live path`);
  const spans = spansAfter(target);
  const next = Object.values(state.tasks.lastDecisions).find(
    (other) => other.seq > decision.seq && isInSpans(spans, other),
  );
  if (next) throw tooLate(`${next.by} has acted since`);
  const order = {
    target,
    from: undefined,
    returns: false,
    by: actor,
    comment: caller.values.comment,
    stamps: { _retractedBy: actor },
  };
  return { caller, act: planSendBack(ctx, order) };
}
