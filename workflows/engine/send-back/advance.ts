/** A send-back under way: await running tools, flush, load the snapshot, compensate, commit. */

import { failureOf, isStepwellError } from "../../contract/errors.ts";
import { own } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import { DEFAULT_ATTEMPTS, DEFAULT_TOOL_TIMEOUT_MS } from "../core/defaults.ts";
import type { ReplyTo, Restored } from "../core/effects.ts";
import { decideIncident } from "../core/incidents.ts";
import type { Call } from "../core/journal.ts";
import type { SendBack } from "../core/state.ts";
import { emit, type Run, warn } from "../core/step-context.ts";
import { ask, awaitStored, BLOCKED, forget, forgetFailures, once, recall } from "../core/work.ts";
import { renameRestored } from "../upgrade/rename.ts";
import { commitRedo } from "./commit.ts";
import { beginDetour } from "./detour.ts";

export function advanceSendBack(run: Run, work: SendBack): void {
  const { state } = run;
  if (work.fault) {
    settleIncident(run, work);
    return;
  }
  if (work.awaits.some((key) => state.works[key])) throw BLOCKED;
  try {
    awaitStored(run, work, "flushed");
    const restored = work.abandoned ? undefined : load(run, work);
    if (mayHaveCalls(run) && !compensateAll(run, work)) return;
    if (restored && work.sender) beginDetour(run, work, restored, work.sender);
    else if (restored) commitRedo(run, work, restored);
    forget(run, work);
    delete state.works[work.key];
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    const { code, message } = failureOf(error);
    work.fault = { code, message: excerpt(message, 2000) };
    emit(run, "node.failed", { node: nextCall(work)?.node ?? work.target.node }, { error: work.fault });
  }
}

function load(run: Run, work: SendBack): Restored {
  const { target, sender, feedback } = work;
  const restored = ask(run, work, "restore", () => ({
    type: "restore",
    request: { target, withOutcome: sender !== undefined || !("output" in feedback) },
    summary: `restore the context of ${target.node} (visit ${target.visit})`,
  }));
  return renameRestored(run.state, target, restored);
}

/** True once nothing is left. Calls come in pages, since a loop may have made any number of them. */
function compensateAll(run: Run, work: SendBack): boolean {
  const { calls, more } = ask(run, work, "calls", () => ({
    type: "calls",
    request: { spans: work.spans },
    summary: `list the calls to compensate since ${work.target.node}`,
  }));
  for (const call of calls) {
    if (work.results[`done ${keyOf(call)}`]) continue;
    const facts = own(run.state.settings.tools, call.tool);
    const timeoutMs = facts?.timeoutMs ?? DEFAULT_TOOL_TIMEOUT_MS;
    const order = {
      summary: `${call.node}: compensate ${call.tool}`,
      attempts: facts?.repeatable ? DEFAULT_ATTEMPTS : 1,
      changesWorld: true,
    } as const;
    const foreign = ask(run, work, `compensate ${keyOf(call)}`, () => ({
      ...order,
      type: "compensate",
      request: { call, timeoutMs },
    }));
    if (foreign) {
      const request = { ...foreign, timeoutMs, failsAs: "COMPENSATION_FAILED" };
      ask(run, work, `foreign ${keyOf(call)}`, () => ({ ...order, type: "foreign", request }));
    }
    markCompensated(run, work, call, undefined);
  }
  if (more)
    forget(
      run,
      work,
      Object.keys(work.results).filter((tag) => tag !== "restore"),
    );
  return !more;
}

function keyOf({ key, by }: Call): string {
  return by ? `${by.uid} ${key}` : key;
}

function markCompensated(run: Run, work: SendBack, call: Call, skippedBy: string | undefined): void {
  once(work, `done ${keyOf(call)}`, () => {
    const place = { node: call.node, visit: call.visit, actor: skippedBy };
    emit(run, "tool.compensated", place, { tool: call.tool, skipped: skippedBy && true }).compensated = {
      key: call.key,
      by: call.by,
    };
    delete run.state.keyed[call.node];
  });
}

/** The call whose compensation is due, if the send-back has come that far. */
function nextCall(work: SendBack): Call | undefined {
  return recall<ReplyTo<"calls">>(work, "calls")?.calls.find((call) => !work.results[`done ${keyOf(call)}`]);
}

function settleIncident(run: Run, work: SendBack): void {
  if (!work.fault) return;
  const call = nextCall(work);
  const { node, visit } = call ?? work.target;
  const details = call ? { tool: call.tool, args: call.args, result: call.result } : undefined;
  const reply = decideIncident(run, work, work.fault, {
    node,
    visit,
    canSkip: call !== undefined,
    ...(details && { details }),
  });
  if (!reply) return;
  forgetFailures(run, work);
  if (reply.decision !== "skip" || !call) return;
  markCompensated(run, work, call, reply.by);
  warn(run, { code: "COMPENSATION_FAILED", message: `${reply.by} skipped the compensation of ${call.tool}`, node });
}

/** Spares the look-up in a process that has had no child, and has no tool with a `compensate`. */
function mayHaveCalls({ state }: Run): boolean {
  return state.counters.child > 0 || Object.values(state.settings.tools).some(({ undo }) => undo === "compensate");
}
