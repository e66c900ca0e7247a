import { REF_BYTES } from "../../context/values.ts";
import type { Command } from "../../contract/commands.ts";
import { StepwellError } from "../../contract/errors.ts";
import { isObject, type Json, type JsonObject, own } from "../../contract/json.ts";
import { listed, suggest } from "../../contract/text.ts";
import { nodeOf } from "../../definition/lookup.ts";
import { neededFields, readsOf } from "../../definition/output-reads.ts";
import { reviewedOutput } from "../../definition/reviews.ts";
import type { Definition, Edge } from "../../definition/schema.ts";
import type { Caller } from "../core/effects.ts";
import { INCIDENT } from "../core/incidents.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import { requireMayPass } from "../core/passing.ts";
import { authorize, type Plan, requireStanding, type Standing } from "../core/rights.ts";
import { dropUnknownWarning } from "../core/seats.ts";
import type { OpenTask, Reply } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { closeTask, emitTask } from "../core/tasks.ts";
import type { Visit } from "../core/work-state.ts";
import { planEdgeBack, withinMax } from "../send-back/declared.ts";
import { taskById, taskByNode, visitOf, voteOf } from "./find-task.ts";

/** A task keeps every vote. With more voters than this, comments and forms go into files unless they are tiny. */
const INLINE_VOTES = 8;

export function planDecide(ctx: StepContext, command: Command<"decide">): Plan {
  if (command.task === undefined && command.node === undefined)
    throw new StepwellError("INVALID_COMMAND", "task is required");
  const task = command.task === undefined ? taskByNode(ctx, command.node ?? "") : taskById(ctx.state, command.task);
  if (command.node !== undefined && command.node !== task.node) {
    throw new StepwellError("INVALID_COMMAND", `Task ${task.id} belongs to "${task.node}", not to "${command.node}".`);
  }
  return planDecision(ctx, task, command);
}

/** The edges that each of a task's decisions leads along. None for a task that does not route. */
export function edgesOfDecision(ctx: StepContext, task: OpenTask, decision: string): Edge[] {
  if (task.kind !== "human" || task.node === null) return [];
  const node = nodeOf(ctx.definition, task.node);
  return behaviourOf(ctx, node).edgesOf?.(node, decision) ?? [];
}

type Decision = Pick<Command<"decide">, "actor" | "decision" | "comment" | "data">;

export function planDecision(ctx: StepContext, task: OpenTask, { actor, decision, comment, data }: Decision): Plan {
  if (!task.decisions.includes(decision)) {
    throw new StepwellError(
      "INVALID_COMMAND",
      `"${decision}" is not a decision of this task.${suggest(decision, task.decisions)}`,
    );
  }
  const edges = edgesOfDecision(ctx, task, decision);
  const form = formFor(task, decision, edges, data);
  const corrects = task.kind === "human" && task.node !== null && reviewedOutput(ctx.definition, task.node);
  const caller = authorize(ctx, `${task.id} ${decision}`, {
    actor,
    seats: task.seats,
    values: { comment, data },
    ...((voteOf(ctx, task)?.voters.length ?? 0) > INLINE_VOTES && { inlineBytes: REF_BYTES }),
    ...(form && { form, defaults: task.details.defaults }),
    ...(form && corrects && { corrects }),
  });
  const standing = requireStanding(task, caller);
  const skipped = decision === "skip" && task.kind === "incident" ? ctx.state.works[task.work] : undefined;
  // To say how a confirmed call came out is not to get past its confirmation.
  if (skipped?.kind === "visit" && task.details.code !== "OUTCOME_UNKNOWN")
    requireMayPass(ctx, caller, skipped, [skipped.node], "skip");
  if (caller.problem)
    throw new StepwellError("INVALID_INPUT", `The form is not filled in correctly: ${caller.problem}`);
  if (skipped?.kind === "visit" && (data ?? null) === null) requireNoResultNeeded(ctx, task, skipped);
  const reply: Reply = { decision, by: actor, comment: caller.values.comment, data: caller.values.data };
  if (standing.as === "delegate") return { caller, act: () => advise(ctx, task, reply, standing.for) };
  if (standing.as === "substitute") reply.for = standing.for;

  // A send-back that cannot happen is refused now, while the task is still open for another answer.
  const visit = visitOf(ctx.state, task);
  const [edge] = edges.length === 1 && visit ? edges.map((only) => withinMax(ctx.state, visit.node, only)) : [];
  if (visit && edge?.back !== undefined) planEdgeBack(ctx, visit, edge, { by: actor, comment: reply.comment });

  const settle = planReply(ctx, task, caller, standing, reply);
  return {
    caller,
    act: () => {
      if (visit && task.kind === "human") {
        ctx.state.tasks.lastDecisions[visit.node] = {
          task: task.id,
          by: actor,
          visit: visit.id,
          branch: visit.branch,
          seq: ctx.state.journal.written,
        };
      }
      dropUnknownWarning(ctx, actor);
      settle();
    },
  };
}

/** A step that is skipped without a value would strand the steps that read its output, or have them work on nothing. */
function requireNoResultNeeded({ definition }: StepContext, task: OpenTask, { node: id, item }: Visit): void {
  // A call of unknown outcome may have no value to give. Of a call that a model made, only the model reads the result.
  if (task.details.code === "OUTCOME_UNKNOWN" || task.tag !== INCIDENT) return;
  const refusal = (why: string): StepwellError =>
    new StepwellError(
      "INVALID_INPUT",
      `To skip ${item ? "this item of " : ""}"${id}", give its result as data. ${why}`,
    );
  const fields = item ? [] : neededFields(definition, id);
  if (fields.length > 0) throw refusal(`The process reads these fields of it: ${listed(fields)}.`);
  // A tool, a child or a message can give null anyway, so a step that reads all of such an output has to allow for that.
  if ((item || nodeOf(definition, id).type === "agent") && isReadUntested(definition, id, item !== undefined))
    throw refusal("The process reads it, and never tests for null.");
}

/** Whether all of a node's output, or an item of it, is read. A test for null counts anywhere, since a variable may carry it there. */
function isReadUntested(definition: Definition, id: string, isItem: boolean): boolean {
  const isRead = readsOf(definition, id).some((path) => isItem || path.length === 0);
  return isRead && !/[=!]=\s*null\b|\bnull\s*[=!]=/.test(JSON.stringify(definition));
}

/** The shared form need not be filled in just to send work back, nor need anything be given for a plain `skip`. */
function formFor(task: OpenTask, decision: string, edges: Edge[], data: Json | undefined): JsonObject | undefined {
  const { form, forms } = task.details;
  const specific = isObject(forms) ? own(forms, decision) : undefined;
  if (isObject(specific)) return data === undefined && specific["x-optional"] ? undefined : specific;
  const onlyGoesBack = edges.length > 0 && edges.every(({ back }) => back !== undefined);
  return isObject(form) && !(onlyGoesBack && data === undefined) ? form : undefined;
}

function planReply(
  ctx: StepContext,
  task: OpenTask,
  caller: Caller,
  standing: Exclude<Standing, { as: "delegate" }>,
  reply: Reply,
): () => void {
  const vote = voteOf(ctx, task);
  if (!vote) return () => closeTask(ctx, task, reply);
  if (standing.as === "admin") {
    throw new StepwellError(
      "FORBIDDEN",
      `${caller.id} has no vote to cast on task ${task.id}. An admin can reassign one.`,
    );
  }
  if (task.removedBy?.includes(caller.id))
    throw new StepwellError(
      "FORBIDDEN",
      `${caller.id} has taken a voter off task ${task.id}, so others have to vote on it.`,
    );
  if (vote.hasVoted(caller.id) && !vote.overseers.includes(standing.seat)) {
    throw new StepwellError("FORBIDDEN", `${caller.id} has already voted on task ${task.id}.`);
  }
  return () => vote.cast(standing.seat, reply);
}

/** A delegate's answer settles nothing. It goes back, as advice, to the person who asked for it. */
function advise(ctx: StepContext, task: OpenTask, reply: Reply, principal: string): void {
  const earlier = Array.isArray(task.details.advice) ? task.details.advice : [];
  const advice = { ...reply, for: principal };
  task.delegations = task.delegations.filter(({ to }) => to !== reply.by);
  task.details = { ...task.details, advice: [...earlier, advice].slice(-10) };
  emitTask(ctx, "task.advised", task, reply.by, advice);
}
