import { StepwellError } from "../../contract/errors.ts";
import { own } from "../../contract/json.ts";
import { listed, suggest } from "../../contract/text.ts";
import { nodeOf } from "../../definition/lookup.ts";
import type { Caller } from "../core/effects.ts";
import { behaviourOf, type Vote } from "../core/node-behaviour.ts";
import { standingOf } from "../core/rights.ts";
import type { OpenTask, State } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import type { Visit } from "../core/work-state.ts";

export function taskById(state: State, id: string): OpenTask {
  const task = state.tasks.open.find((open) => open.id === id);
  if (task) return task;
  const closed = Object.values(state.tasks.log).find((log) => log.id === id)?.closed;
  const open = listed(state.tasks.open.map((one) => one.id)) || "none";
  throw new StepwellError(
    "TASK_CLOSED",
    `Task ${id} ${closed ? `was ${closed}` : "is not open"}. Open tasks: ${open}.`,
  );
}

/** A node names a task only while it has had no other, so that a late answer cannot land on a later round. */
export function taskByNode({ state, definition }: StepContext, node: string): OpenTask {
  if (!own(definition.nodes, node)) {
    throw new StepwellError(
      "INVALID_COMMAND",
      `"${node}" is not a node.${suggest(node, Object.keys(definition.nodes))}`,
    );
  }
  const log = own(state.tasks.log, node);
  if (!log) throw new StepwellError("TASK_CLOSED", `"${node}" has no open task.`);
  if (log.count === 1 || log.closed) return taskById(state, log.id);
  throw new StepwellError(
    "INVALID_COMMAND",
    `"${node}" has had ${log.count} tasks, so name the one you mean. The open one is ${log.id}.`,
  );
}

/** The task that a command comes from when it names none: the only one that the sender is asked to answer. */
export function impliedTask(state: State, caller: Caller): OpenTask | undefined {
  const theirs = state.tasks.open.filter((task) => (standingOf(task, caller)?.as ?? "admin") !== "admin");
  if (theirs.length <= 1) return theirs[0];
  const open = listed(theirs.map(({ id, node }) => `${id} (${node})`));
  throw new StepwellError("INVALID_COMMAND", `${caller.id} has several open tasks, so say which with task: ${open}.`);
}

export function visitOf(state: State, task: OpenTask | undefined): Visit | undefined {
  const asking = task && state.works[task.work];
  // An item's task is that of the visit whose item it is.
  const work = state.works[asking?.owner ?? ""] ?? asking;
  return work?.kind === "visit" ? work : undefined;
}

export function voteOf(ctx: StepContext, task: OpenTask): Vote | undefined {
  const visit = visitOf(ctx.state, task);
  return visit && task.kind === "human"
    ? behaviourOf(ctx, nodeOf(ctx.definition, visit.node)).voteOf?.(ctx, visit, task)
    : undefined;
}
