import type { Command } from "../../contract/commands.ts";
import { StepwellError } from "../../contract/errors.ts";
import { own } from "../../contract/json.ts";
import { listed, suggest } from "../../contract/text.ts";
import { isEnd, isJoin, placementOf } from "../../definition/graph.ts";
import type { Branch } from "../core/branch-state.ts";
import { branchOf, parentOf, subtree } from "../core/branches.ts";
import type { Caller } from "../core/effects.ts";
import { passedByJump, requireMayPass, viewpointOf } from "../core/passing.ts";
import { giveUpRegion, moveTo } from "../core/regions.ts";
import { authorize, isAdmin, type Plan, requireAdmin, requireStanding, standingOf } from "../core/rights.ts";
import { type OpenTask, ROOT } from "../core/state.ts";
import { emit, type StepContext } from "../core/step-context.ts";
import { stopBranch } from "../core/stop.ts";
import { isSweeping } from "../core/undo.ts";
import { edgesOfDecision, planDecision } from "./decide.ts";
import { impliedTask, taskById, visitOf, voteOf } from "./find-task.ts";

export function planRouteTo(ctx: StepContext, command: Command<"routeTo">): Plan {
  const { state, definition } = ctx;
  const { actor, to, comment } = command;
  const named = command.task === undefined ? undefined : taskById(state, command.task);
  const caller = authorize(ctx, "sender", {
    actor,
    seats: state.tasks.open.flatMap(({ seats }) => seats),
    values: { comment },
  });
  const task = named ?? impliedTask(state, caller);
  if (task) requireStanding(task, caller);
  else requireAdmin(caller, "route work that is not theirs");
  if (!own(definition.nodes, to)) {
    throw new StepwellError("INVALID_TARGET", `"${to}" is not a node.${suggest(to, Object.keys(definition.nodes))}`);
  }

  // An edge behind a condition is not the sender's to choose.
  const leadingTo = (open: OpenTask, node: string): string[] =>
    open.decisions.filter((decision) => {
      const edges = edgesOfDecision(ctx, open, decision);
      return edges.length > 0 && edges.every((edge) => (edge.to ?? edge.back) === node);
    });
  const mayDecide = task && !(voteOf(ctx, task) && standingOf(task, caller)?.as === "admin");
  const [decision, another] = task && mayDecide ? leadingTo(task, to) : [];
  if (task && decision !== undefined && another === undefined) return planDecision(ctx, task, { ...command, decision });
  if (!task || isAdmin(caller)) return planJump(ctx, command, caller, task);

  const exits = task.decisions.flatMap((name) =>
    edgesOfDecision(ctx, task, name).flatMap((edge) => edge.to ?? edge.back ?? []),
  );
  const hint = exits.includes(to)
    ? "More than the target decides that, so use decide."
    : `Its edges lead to: ${listed([...new Set(exits)]) || "nothing"}.`;
  throw new StepwellError("INVALID_TARGET", `Task ${task.id} cannot be routed to "${to}". ${hint}`);
}

function planJump(
  ctx: StepContext,
  { to, data }: Command<"routeTo">,
  caller: Caller,
  task: OpenTask | undefined,
): Plan {
  const { state } = ctx;
  if (data !== undefined)
    throw new StepwellError("INVALID_COMMAND", "data goes with a declared edge, and this is a jump.");
  const from = visitOf(state, task);
  const candidates = (from && !from.abandoned ? [branchOf(state, from.branch)] : subtree(state, ROOT)).filter((open) =>
    canJump(ctx, open, to),
  );
  const [branch, another] = candidates;
  if (!branch)
    throw new StepwellError(
      "INVALID_TARGET",
      `A jump stays within one parallel region, and no work stands in that of "${to}".`,
    );
  if (another)
    throw new StepwellError("INVALID_COMMAND", `Several branches could go to "${to}", so say which with task.`);
  const { at } = branch;
  const visit = at.kind === "busy" ? state.works[at.work] : undefined;
  if ((visit && visit.kind !== "visit") || isSweeping(state))
    throw new StepwellError("BUSY", "A send-back is under way there. Send this again when it has finished.");
  const here = viewpointOf(ctx, branch);
  if (here) requireMayPass(ctx, caller, here, passedByJump(ctx, here, to), "jump past");
  const previous = visit?.working.previous ?? (at.kind === "entering" ? at.working.previous : null);
  return {
    caller,
    act: () => {
      emit(
        ctx,
        "routed.to",
        { node: visit?.node, visit: visit?.id, actor: caller.id },
        { to, comment: caller.values.comment },
      );
      giveUpRegion(ctx, branch);
      stopBranch(ctx, branch, `${caller.id} routed the work to "${to}"`, "awaitRunning");
      moveTo(ctx, branch, to, { previous, data: {} });
    },
  };
}

function canJump(ctx: StepContext, branch: Branch, to: string): boolean {
  const { state, definition } = ctx;
  const here = viewpointOf(ctx, branch)?.node;
  if (here === undefined) return false;
  if (isJoin(definition, to)) return parentOf(state, branch.id)?.region?.join === to;
  const { regions } = placementOf(definition);
  return isEnd(definition, to) || regions.get(here) === regions.get(to);
}
