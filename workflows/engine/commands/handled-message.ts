/** A message that a handler of `on` takes. It acts at once or is refused, and is never kept. */

import type { Command } from "../../contract/commands.ts";
import { hasCode, StepwellError } from "../../contract/errors.ts";
import type { Handler } from "../../definition/common/handler-schema.ts";
import { isEnd, onwardFrom } from "../../definition/graph.ts";
import type { Caller } from "../core/effects.ts";
import { isFrom } from "../core/inbox.ts";
import { passedByJump, requireMayPass, viewpointOf } from "../core/passing.ts";
import { authorize, isAdmin, type Plan } from "../core/rights.ts";
import { peopleAhead } from "../core/seats.ts";
import type { StepContext } from "../core/step-context.ts";
import type { Visit } from "../core/work-state.ts";
import { planHandler } from "../handlers/act.ts";
import { hasExpired, isOffItsWay, viewpointFor, visitsUnder } from "../handlers/hearing.ts";

export function planHandledMessage(
  ctx: StepContext,
  command: Command<"message">,
  name: string,
  handler: Handler,
): Plan {
  const { state } = ctx;
  const { actor, text, data } = command;
  const work = state.services.commands;
  const caller = authorize(ctx, "sender", {
    actor,
    values: { text, data },
    ...(handler.data && { form: handler.data }),
  });
  const [during] = visitsUnder(state, handler);
  const senders = peopleAhead(ctx, work, viewpointFor(during), "from", handler.from);
  if (!isFrom({ actor, roles: caller.roles }, senders))
    throw new StepwellError(
      "FORBIDDEN",
      `${actor} may not send "${name}". It has to come from whom its handler's from names.`,
    );
  if (hasExpired(ctx, name, handler) || isOffItsWay(ctx, handler))
    throw new StepwellError("NOT_AWAITED", `It is too late for "${name}".`);
  if (caller.problem) throw new StepwellError("INVALID_COMMAND", caller.problem);

  const message = { name, actor, text: caller.values.text, data: caller.values.data };
  const notNow = (): StepwellError => new StepwellError("NOT_AWAITED", `"${name}" is not taken as things stand.`);
  if (handler.during !== undefined && !during) throw notNow();
  if (handler.to !== undefined && !senders.includes(actor)) requireMaySkip(ctx, caller, during, handler.to);
  try {
    const act = planHandler(ctx, { name, handler, during, work, message });
    if (!act) throw notNow();
    return { caller, act };
  } catch (error) {
    if (!hasCode(error, "EXPRESSION_FAILED")) throw error;
    // The cause quotes the definition and its data, which the sender may not be allowed to see.
    const lacking = /No such key: (.*)$/.exec(error.message)?.[1];
    const cause = isAdmin(caller) ? error.message : lacking ? `${lacking} is missing` : "its data does not fit";
    throw new StepwellError("INVALID_COMMAND", `"${name}" cannot be taken: ${cause}.`);
  }
}

/** A role must not take somebody past a task of the usual way that they could not have settled. */
function requireMaySkip(ctx: StepContext, caller: Caller, during: Visit | undefined, to: string): void {
  const { state, definition } = ctx;
  const standing = during
    ? [during]
    : Object.values(state.branches).flatMap((branch) => viewpointOf(ctx, branch) ?? []);
  for (const from of isEnd(definition, to) ? [] : standing)
    if (onwardFrom(definition, [from.node]).has(to))
      requireMayPass(ctx, caller, from, passedByJump(ctx, from, to), "send the work past");
}
