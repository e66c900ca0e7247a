/** Undoes writes, newest first. Send-backs, dropped branches, repeated children and endings all do it here. */
import { failureOf, isStepwellError, StepwellError } from "../../contract/errors.ts";
import { own } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import { DEFAULT_ATTEMPTS, DEFAULT_TOOL_TIMEOUT_MS } from "../core/defaults.ts";
import type { ReplyTo } from "../core/effects.ts";
import { decideIncident } from "../core/incidents.ts";
import type { Call } from "../core/journal.ts";
import type { State } from "../core/state.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { noteUndone } from "../core/undo.ts";
import { isCompensating } from "../core/waiting.ts";
import { ask, awaitStored, BLOCKED, forget, forgetFailures, once, recall, waitIfPaused, workOf } from "../core/work.ts";
import type { SendBack, Undo, UndoOrder } from "../core/work-state.ts";

type Undoing = SendBack | Undo;

/** The tags of what a send-back has loaded, which outlast each page of calls. */
const LASTING = ["restore", "loaded"];

export function keyOf({ key, by }: Pick<Call, "key" | "by">): string {
  return by ? `${by.uid} ${key}` : key;
}

export function advanceUndo(ctx: StepContext, work: Undo): void {
  const { state } = ctx;
  runUndoing(ctx, work, work.node, () => {
    compensateAll(ctx, work, work);
    if (work.abandoned) return;
    noteUndone(state, work.unreached ?? []);
    const owner = workOf(state, work.owner ?? "");
    if (owner && work.tag) once(owner, work.tag, () => true);
  });
}

/** Runs `advance` once the work that it awaits has settled, and then ends the work. A failure becomes an incident. */
export function runUndoing(ctx: StepContext, work: Undoing, node: string | null, advance: () => void): void {
  const { state } = ctx;
  if (work.fault) {
    settleIncident(ctx, work, node);
    return;
  }
  if (work.awaits.some((key) => state.works[key])) throw BLOCKED;
  try {
    advance();
    forget(ctx, work);
    delete state.works[work.key];
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    const { code, message } = failureOf(error);
    work.fault = { code, message: excerpt(message, 2000) };
    // Nothing has been started, so others may have their turn while a person thinks.
    if (code === "IRREVERSIBLE") forget(ctx, work, ["turn"]);
    emit(ctx, "node.failed", { node: dueCall(work)?.node ?? node ?? undefined }, { error: work.fault });
  }
}

/** Returns once nothing is left. Calls come in pages, since a loop may have made any number of them. */
export function compensateAll(ctx: StepContext, work: Undoing, order: UndoOrder): void {
  const { state } = ctx;
  if (!isCompensating(work) && Object.values(state.works).some(isCompensating)) throw BLOCKED;
  once(work, "turn", () => true);
  for (;;) {
    awaitStored(ctx, work, "flushed");
    const { calls, more } = ask(ctx, work, "calls", () => ({
      type: "calls",
      request: { scope: order.scope },
      summary: "list the calls to compensate",
    }));
    const stuck = calls.find((call) => call.irreversible && !isDone(work, call));
    if (stuck && order.ifIrreversible === "ask" && !work.results["may leave"]) {
      // The work that asked has been withdrawn. Whatever comes in its place will ask again, if it has to.
      if (work.abandoned) return;
      throw irreversible(stuck);
    }
    for (const call of calls.filter((one) => !isDone(work, one))) {
      if (call.irreversible) leaveStanding(ctx, work, call, order.label);
      else compensate(ctx, work, call);
    }
    if (!more) return;
    forgetPage(ctx, work, ["turn", "may leave"]);
  }
}

function irreversible({ tool, node }: Call): StepwellError {
  return new StepwellError(
    "IRREVERSIBLE",
    `The call of ${tool} at "${node}" no longer fits the work, and has no compensate. Send the work back to make it fit, ` +
      "or decide skip to leave the call standing and go on.",
  );
}

function forgetPage(ctx: StepContext, work: Undoing, except: string[]): void {
  const tags = Object.keys(work.results).filter((tag) => !LASTING.includes(tag) && !except.includes(tag));
  forget(ctx, work, tags);
}

function isDone(work: Undoing, call: Call): boolean {
  return `done ${keyOf(call)}` in work.results;
}

function compensate(ctx: StepContext, work: Undoing, call: Call): void {
  const facts = own(ctx.state.settings.tools, call.tool);
  const timeoutMs = facts?.timeoutMs ?? DEFAULT_TOOL_TIMEOUT_MS;
  const order = {
    summary: `${call.node}: compensate ${call.tool}`,
    attempts: facts?.repeatable ? DEFAULT_ATTEMPTS : 1,
    changesWorld: true,
  } as const;
  const foreign = ask(ctx, work, `compensate ${keyOf(call)}`, () => {
    // An instance that is ending takes no `resume`.
    if (!ctx.state.status.ending) waitIfPaused(ctx.state);
    return { ...order, type: "compensate", request: { call, timeoutMs } };
  });
  if (foreign) {
    const request = { ...foreign, timeoutMs, failsAs: "COMPENSATION_FAILED" };
    ask(ctx, work, `foreign ${keyOf(call)}`, () => ({ ...order, type: "foreign", request }));
  }
  markCompensated(ctx, work, call, undefined);
}

function markCompensated(ctx: StepContext, work: Undoing, call: Call, skippedBy: string | undefined): void {
  const { key, by, tool, node, visit } = call;
  const data = { tool, skipped: skippedBy ? (true as const) : undefined };
  emit(ctx, "tool.compensated", { node, visit, actor: skippedBy }, data).compensated = { key, by };
  delete ctx.state.forEach.keyedResults[node];
  markDone(ctx.state, work, call);
}

function leaveStanding(ctx: StepContext, work: Undoing, call: Call, given: string | undefined): void {
  const { calls, identity } = ctx.state;
  const { key, by, tool, node, visit } = call;
  const label = given ?? own(calls.left, node) ?? `${identity.uid} ${node}`;
  if (given === undefined) calls.left[node] = label;
  calls.hasStranded = true;
  const latest = own(calls.irreversible, node);
  if (latest?.visit === visit) latest.wasLeft = true;
  // A descendant's arguments may be in files of its own.
  emit(ctx, "tool.leftStanding", { node, visit }, { tool, args: by ? null : call.args }).left = { key, by, label };
  markDone(ctx.state, work, call);
}

/** A visit that has lost one of its writes can no longer be kept. */
function markDone(state: State, work: Undoing, call: Call): void {
  once(work, `done ${keyOf(call)}`, () => true);
  for (const earlier of Object.values(state.sendBack.earlier).flat()) {
    if (earlier.visit !== call.visit) continue;
    delete earlier.inputHash;
    delete earlier.items;
  }
}

/** The call that the work is stuck at, if it has come that far. */
function dueCall(work: Undoing): Call | undefined {
  const calls = recall<ReplyTo<"calls">>(work, "calls")?.calls ?? [];
  return calls.find((call) => !isDone(work, call) && (work.fault?.code !== "IRREVERSIBLE" || call.irreversible));
}

function settleIncident(ctx: StepContext, work: Undoing, otherwise: string | null): void {
  const { fault } = work;
  if (!fault) return;
  const call = dueCall(work);
  const reply = decideIncident(ctx, work, fault, {
    node: call?.node ?? otherwise,
    visit: call?.visit ?? null,
    canSkip: call !== undefined,
    details: call && { tool: call.tool, args: call.args, result: call.result },
    isOfCompensation: true,
  });
  if (!reply) return;
  if (fault.code === "IRREVERSIBLE") {
    forgetPage(ctx, work, []);
    if (reply.decision === "skip") once(work, "may leave", () => true);
    return;
  }
  forgetFailures(ctx, work);
  if (reply.decision !== "skip" || !call) return;
  markCompensated(ctx, work, call, reply.by);
  const message = `${reply.by} skipped the compensation of ${call.tool}`;
  warn(ctx, { code: "COMPENSATION_FAILED", message, node: call.node });
}
