/** The instance's side of budgets. The ledger that enforces them is on the model workers. */

import { BUDGET_KEYS, type Budget } from "../../contract/budget.ts";
import type { Failure } from "../../contract/errors.ts";
import { isObject, own, toJson } from "../../contract/json.ts";
import type { Caps } from "./effects.ts";
import type { Payer } from "./state.ts";
import { type Instance, isoTime, type StepContext } from "./step-context.ts";
import { beginEnding } from "./stop.ts";
import { askPerson, taskOf } from "./tasks.ts";
import { BLOCKED, forget } from "./work.ts";
import type { Visit } from "./work-state.ts";

const CAPS_FORM = {
  type: "object",
  properties: Object.fromEntries(
    BUDGET_KEYS.map((key) => [key, { type: key === "cost" ? "number" : "integer", minimum: 0 }]),
  ),
  additionalProperties: false,
};
const RAISE_FORM = { ...CAPS_FORM, properties: { ...CAPS_FORM.properties, today: CAPS_FORM } };

function dayOf(ctx: StepContext): string {
  return isoTime(ctx.now).slice(0, 10);
}

export function promptBudget({ definition, state }: Instance): number {
  return definition.context?.maxTokens ?? state.settings.limits.promptTokens;
}

/**
 * The default limits on visits and model calls stop a process that runs away by itself. One that waits for a user's
 * next message does not, so each message starts them again. A node's own `maxVisits` and a `budget` go on counting.
 */
export function renewDefaultLimits({ state, definition }: StepContext): void {
  state.budget.callsBefore = state.budget.usage.calls;
  for (const [id, visits] of Object.entries(state.flow.visits)) {
    if (own(definition.nodes, id)?.maxVisits === undefined) state.flow.visitLimitOffsets[id] = visits;
  }
}

export function capsOf(ctx: StepContext): Caps {
  const { state, definition } = ctx;
  const { identity, ancestry, settings } = state;
  const { modelCalls } = settings.limits;
  const { caps, today, raises, callsBefore = 0 } = state.budget;
  // The default is for a whole tree. A child is held to the lower of its own budget and that of its call.
  const stated: Budget = { ...(!ancestry && { calls: callsBefore + modelCalls }), ...definition.budget };
  for (const key of BUDGET_KEYS) {
    const granted = ancestry?.budget[key];
    if (granted !== undefined) stated[key] = Math.min(granted, stated[key] ?? granted);
  }
  const payers = [...(ancestry?.ancestors ?? []), { uid: identity.uid, id: identity.id, caps: stated }];
  const isInTree = settings.processes !== undefined;
  return {
    payers: payers.map((payer) => ({ ...payer, caps: { ...payer.caps, ...own(caps, payer.uid) } })),
    ...(isInTree && { raised: caps }),
    ...(today?.day === dayOf(ctx) && { today: today.caps }),
    // The default cap binds from halfway, since `usage` does not know of attempts that failed and were charged.
    binding:
      definition.budget !== undefined ||
      isInTree ||
      raises > 0 ||
      state.budget.usage.calls - callsBefore + Object.keys(state.works).length > modelCalls / 2,
  };
}

/**
 * Returns once the budget has been raised since `raises`, the count when the refused call was made.
 * However many visits were refused, one of them holds the task and the others wait for its answer.
 */
export function awaitRaise(ctx: StepContext, visit: Visit, { message, about }: Failure, raises: number): void {
  const { state } = ctx;
  delete visit.sharesTask;
  if (state.budget.raises > raises) return;
  const isAsked = (work: Visit): boolean => Boolean(taskOf(state, work, "budget") ?? work.results.budget);
  if (!isAsked(visit) && Object.values(state.works).some((other) => other.kind === "visit" && isAsked(other))) {
    visit.sharesTask = true;
    throw BLOCKED;
  }
  const { payers } = capsOf(ctx);
  const payer = (payers.find(({ uid }) => uid === about) ?? payers.at(-1)) as Payer;
  const reply = askPerson(ctx, visit, "budget", () => ({
    kind: "budget",
    node: visit.node,
    visit: visit.id,
    decisions: ["raise", "fail"],
    details: {
      code: "BUDGET_EXCEEDED",
      message,
      budget: toJson(payer.caps),
      usage: toJson(state.budget.usage),
      forms: { raise: RAISE_FORM },
    },
  }));
  forget(ctx, visit, ["budget"]);
  if (reply.decision === "fail") {
    beginEnding(ctx, { status: "failed", error: { code: "BUDGET_EXCEEDED", message } }, "awaitRunning");
    throw BLOCKED;
  }
  const { today, ...caps } = (isObject(reply.data) ? reply.data : {}) as Budget & { today?: Budget };
  state.budget = {
    ...state.budget,
    raises: state.budget.raises + 1,
    caps: { ...state.budget.caps, [payer.uid]: { ...own(state.budget.caps, payer.uid), ...caps } },
    today: today ? { day: dayOf(ctx), caps: today } : state.budget.today,
  };
}
