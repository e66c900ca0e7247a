/** The commands that reach an instance's descendants. */
import type { Command, CommandName } from "../../contract/commands.ts";
import { errorOf, StepwellError } from "../../contract/errors.ts";
import type { ReplyTo } from "../core/effects.ts";
import { authorize, type Plan, requireAdmin } from "../core/rights.ts";
import type { OpenTask } from "../core/state.ts";
import type { StepContext } from "../core/step-context.ts";
import { closeTask } from "../core/tasks.ts";
import { ask, once } from "../core/work.ts";
import { childrenOf, noteReport } from "../tree/children.ts";

function forward(
  ctx: StepContext,
  to: string | null,
  name: CommandName,
  { signature, ...body }: Command,
): ReplyTo<"forward"> {
  const { state } = ctx;
  // With an id, it does no harm if it is sent twice.
  const commandId =
    body.commandId ?? once(state.services.commands, "id", () => `${state.identity.uid}:${state.counters.effect}`);
  return ask(ctx, state.services.commands, "forward", () => ({
    type: "forward",
    request: { to, name, body: { ...body, commandId } },
    summary: `send ${name} on to ${to ?? "its descendants"}`,
  }));
}

/** A command about a descendant's task. The descendant judges it, and its answer is this one's. */
export function planForward(
  ctx: StepContext,
  owner: string,
  name: CommandName,
  command: Command & { task: string },
): Plan {
  const caller = authorize(ctx, "sender", {
    actor: command.actor,
    values: { comment: "comment" in command ? command.comment : null, data: "data" in command ? command.data : null },
  });
  const answer = forward(ctx, owner, name, command);
  if (!answer.ok) throw errorOf(answer);
  return {
    caller,
    act: () => {
      // Whoever asks for the status next must not see the task as it was.
      for (const child of childrenOf(ctx.state).filter(({ tasks }) => tasks.some(({ id }) => id === command.task))) {
        child.tasks = child.tasks.filter(({ id }) => id !== command.task);
        child.taskTotal--;
        noteReport(ctx.state, child.id, "records");
      }
    },
  };
}

/** An unknown outcome or a spent budget is retried only when `code` names it. */
export function planRetry(ctx: StepContext, command: Command<"retry">): Plan {
  const { state } = ctx;
  const { actor, node, code, comment } = command;
  const caller = authorize(ctx, "sender", { actor, values: { comment } });
  requireAdmin(caller, "retry incidents");
  const below = childrenOf(state).length > 0 ? forward(ctx, null, "retry", command) : undefined;
  const matches = (task: OpenTask): boolean =>
    (node === undefined || task.node === node) &&
    (code === undefined
      ? task.kind === "incident" && task.details.code !== "OUTCOME_UNKNOWN"
      : task.details.code === code);
  const tasks = state.tasks.open.filter(
    (task) => (task.kind === "incident" || task.kind === "budget") && matches(task),
  );
  if (tasks.length === 0 && !below?.ok) throw new StepwellError("TASK_CLOSED", "No open incident matches.");
  return {
    caller,
    act: () => {
      for (const task of tasks) {
        const decision = task.kind === "budget" ? "raise" : "retry";
        closeTask(ctx, task, { decision, by: actor, comment: caller.values.comment, data: null });
      }
    },
  };
}
