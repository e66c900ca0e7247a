/** A send-back under way: await running tools, flush, load the snapshot, compensate, commit. */

import { failureOf, isStepwellError } from "../../contract/errors.ts";
import { own } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import { DEFAULT_ATTEMPTS, DEFAULT_TOOL_TIMEOUT_MS } from "../core/defaults.ts";
import type { ReplyTo, Restored } from "../core/effects.ts";
import { decideIncident } from "../core/incidents.ts";
import type { Call } from "../core/journal.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { ask, awaitStored, BLOCKED, forget, forgetFailures, once, recall } from "../core/work.ts";
import type { SendBack } from "../core/work-state.ts";
import { renameRestored } from "../upgrade/rename.ts";
import { commitRedo } from "./commit.ts";
import { beginDetour } from "./detour.ts";

export function advanceSendBack(ctx: StepContext, work: SendBack): void {
  const { state } = ctx;
  if (work.fault) {
    settleIncident(ctx, work);
    return;
  }
  if (work.awaits.some((key) => state.works[key])) throw BLOCKED;
  try {
    awaitStored(ctx, work, "flushed");
    const restored = work.abandoned ? undefined : load(ctx, work);
    if (mayHaveCalls(ctx) && !compensateAll(ctx, work)) return;
    if (restored && work.sender) beginDetour(ctx, work, restored, work.sender);
    else if (restored) commitRedo(ctx, work, restored);
    forget(ctx, work);
    delete state.works[work.key];
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    const { code, message } = failureOf(error);
    work.fault = { code, message: excerpt(message, 2000) };
    emit(ctx, "node.failed", { node: nextCall(work)?.node ?? work.target.node }, { error: work.fault });
  }
}

function load(ctx: StepContext, work: SendBack): Restored {
  const { target, sender, feedback } = work;
  const restored = ask(ctx, work, "restore", () => ({
    type: "restore",
    request: { backTo: target, withOutcome: sender !== undefined || !("output" in feedback) },
    summary: `restore the context of ${target.node} (visit ${target.visit})`,
  }));
  return renameRestored(ctx.state, target, restored);
}

/** True once nothing is left. Calls come in pages, since a loop may have made any number of them. */
function compensateAll(ctx: StepContext, work: SendBack): boolean {
  const { calls, more } = ask(ctx, work, "calls", () => ({
    type: "calls",
    request: { spans: work.spans },
    summary: `list the calls to compensate since ${work.target.node}`,
  }));
  for (const call of calls) {
    if (work.results[`done ${keyOf(call)}`]) continue;
    const facts = own(ctx.state.settings.tools, call.tool);
    const timeoutMs = facts?.timeoutMs ?? DEFAULT_TOOL_TIMEOUT_MS;
    const order = {
      summary: `${call.node}: compensate ${call.tool}`,
      attempts: facts?.repeatable ? DEFAULT_ATTEMPTS : 1,
      changesWorld: true,
    } as const;
    const foreign = ask(ctx, work, `compensate ${keyOf(call)}`, () => ({
      ...order,
      type: "compensate",
      request: { call, timeoutMs },
    }));
    if (foreign) {
      const request = { ...foreign, timeoutMs, failsAs: "COMPENSATION_FAILED" };
      ask(ctx, work, `foreign ${keyOf(call)}`, () => ({ ...order, type: "foreign", request }));
    }
    markCompensated(ctx, work, call, undefined);
  }
  if (more)
    forget(
      ctx,
      work,
      Object.keys(work.results).filter((tag) => tag !== "restore"),
    );
  return !more;
}

function keyOf({ key, by }: Call): string {
  return by ? `${by.uid} ${key}` : key;
}

function markCompensated(ctx: StepContext, work: SendBack, call: Call, skippedBy: string | undefined): void {
  once(work, `done ${keyOf(call)}`, () => {
    const place = { node: call.node, visit: call.visit, actor: skippedBy };
    emit(ctx, "tool.compensated", place, { tool: call.tool, skipped: skippedBy ? true : undefined }).compensated = {
      key: call.key,
      by: call.by,
    };
    delete ctx.state.forEach.keyedResults[call.node];
  });
}

/** The call whose compensation is due, if the send-back has come that far. */
function nextCall(work: SendBack): Call | undefined {
  return recall<ReplyTo<"calls">>(work, "calls")?.calls.find((call) => !work.results[`done ${keyOf(call)}`]);
}

function settleIncident(ctx: StepContext, work: SendBack): void {
  if (!work.fault) return;
  const call = nextCall(work);
  const { node, visit } = call ?? work.target;
  const details = call ? { tool: call.tool, args: call.args, result: call.result } : undefined;
  const reply = decideIncident(ctx, work, work.fault, {
    node,
    visit,
    canSkip: call !== undefined,
    ...(details && { details }),
  });
  if (!reply) return;
  forgetFailures(ctx, work);
  if (reply.decision !== "skip" || !call) return;
  markCompensated(ctx, work, call, reply.by);
  warn(ctx, { code: "COMPENSATION_FAILED", message: `${reply.by} skipped the compensation of ${call.tool}`, node });
}

/** Spares the look-up in a process that has had no child, and has no tool with a `compensate`. */
function mayHaveCalls({ state }: StepContext): boolean {
  return state.counters.child > 0 || Object.values(state.settings.tools).some(({ undo }) => undo === "compensate");
}
