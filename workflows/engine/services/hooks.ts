/** The configuration's hooks, called one at a time in the order of their events. */
import { failureOf, isStepwellError, StepwellError } from "../../contract/errors.ts";
import { HOOK_OF_EVENT, type HookName, type InstanceEvent, isFinalEvent } from "../../contract/events.ts";
import { own } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import { overlaysOf } from "../core/branches.ts";
import type { HookRequest, Order } from "../core/effects.ts";
import { varsOf } from "../core/layers.ts";
import { emit, isoTime, type StepContext, warn } from "../core/step-context.ts";
import { ask, BLOCKED, forget, once, requireStored } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";

const HOOK_ATTEMPTS = 4;

function hookOrder({ state }: StepContext, hook: HookName, event: HookRequest["event"]): Order<"hook"> {
  const summary = `hook ${hook}${event.node ? `: ${event.node}` : ""}`;
  return { type: "hook", request: { hook, process: state.process.name, event }, summary, attempts: HOOK_ATTEMPTS };
}

/** A `beforeNode` hook that fails has not said yes, so the visit fails too. */
export function askBeforeNode(ctx: StepContext, visit: Visit): void {
  const { state, definition } = ctx;
  if (!state.settings.hooks.includes("beforeNode")) return;
  const enteredAt = once(visit, "enteredAt", () => state.journal.written);
  if ((state.hooks.notices[0]?.seq ?? Number.POSITIVE_INFINITY) <= enteredAt) throw BLOCKED;
  const { refusal } = ask(ctx, visit, "beforeNode", () => {
    const data = { input: state.input, vars: varsOf(definition, overlaysOf(state, visit.branch)) };
    return hookOrder(ctx, "beforeNode", {
      type: "node.started",
      time: isoTime(ctx.now),
      node: visit.node,
      visit: visit.id,
      data,
    });
  });
  forget(ctx, visit, ["beforeNode"]);
  if (refusal !== undefined) throw new StepwellError("HOOK_REFUSED", refusal);
}

/** Tells a hook of the oldest event that it has not heard of. Its failure is a warning, and changes nothing else. */
export function advanceNotice(ctx: StepContext, event: InstanceEvent): void {
  const { state } = ctx;
  const hook = own<HookName>(HOOK_OF_EVENT, event.type);
  if (!hook) throw new Error(`${event.type} has no hook`);
  // These hooks send people to look at the records.
  if (event.type === "task.opened" || event.type === "task.assigned" || isFinalEvent(event.type))
    requireStored(state, event.seq);
  try {
    ask(ctx, state.services.hooks, "hook", () => hookOrder(ctx, hook, event));
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    const message = excerpt(failureOf(error).message, 500);
    if (state.status.closedAt === undefined) {
      emit(ctx, "hook.failed", { node: event.node, visit: event.visit }, { hook, message });
      warn(ctx, { code: "HOOK_FAILED", message: `${hook} was not delivered. ${message}`, node: event.node });
    }
  }
  forget(ctx, state.services.hooks);
  state.hooks.notices.shift();
}
