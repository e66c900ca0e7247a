/** The one path of a tool call in the workflow, whether a `tool` node or a model makes it: confirm, run, record. */

import type { Mount } from "../../context/overlay.ts";
import { hasCode, isStepwellError, StepwellError } from "../../contract/errors.ts";
import { type Json, type JsonObject, own } from "../../contract/json.ts";
import { overlaysOf } from "../core/branches.ts";
import { DEFAULT_ATTEMPTS, DEFAULT_TOOL_TIMEOUT_MS } from "../core/defaults.ts";
import type { Foreign, ToolReply, ToolRequest } from "../core/effects.ts";
import { holdAfterReset } from "../core/incidents.ts";
import { filesOf } from "../core/layers.ts";
import type { ToolFacts } from "../core/state.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { taskOf } from "../core/tasks.ts";
import { ask, forget, once, placeOf, recall, waitIfPaused } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import { callChild } from "../tree/call-child.ts";
import { confirm, isKeptUnasked, leftCallLike, takeOver } from "./confirm.ts";
import { countIrreversible, uncountIrreversible } from "./irreversible.ts";

/**
 * A model's call gives its result to the transcript, which is a file. So little of it need pass through the workflow.
 */
const MODEL_RESULT_BYTES = 1024;

export interface ToolCallOrder {
  /** Within the visit. */
  number: number;
  tool: string;
  args: Json;
  facts: ToolFacts;
  byModel?: true;
  /** Default: those that the visit began with. */
  files?: Mount[] | undefined;
  timeoutMs?: number | undefined;
  attempts?: number | undefined;
  title?: string | undefined;
  /** The calls that the visit makes side by side, this one included. */
  among?: number;
}

export function callTool(ctx: StepContext, visit: Visit, order: ToolCallOrder): ToolReply {
  const { state, definition } = ctx;
  const { number } = order;
  const request = once(
    visit,
    `request ${number}`,
    (): ToolRequest => ({
      tool: order.tool,
      node: visit.node,
      visit: visit.id,
      call: number,
      args: order.args,
      scopes: definition.scopes ?? [],
      files: order.files ?? filesOf(overlaysOf(state, visit.branch)),
      timeoutMs: order.timeoutMs ?? order.facts.timeoutMs ?? DEFAULT_TOOL_TIMEOUT_MS,
      ...(order.byModel && { byModel: true, inlineBytes: MODEL_RESULT_BYTES }),
    }),
  );
  const fresh = recall<ToolFacts>(visit, `facts ${number}`);
  const facts = fresh ? { ...fresh, confirm: fresh.confirm || order.facts.confirm } : order.facts;
  let reply: ToolReply;
  try {
    reply = confirmAndCall(ctx, visit, { ...order, facts }, request);
  } catch (error) {
    if (!hasCode(error, "POLICY_CHANGED")) throw error;
    const stricter = toolFacts(ctx, visit, order.tool, `policy ${number}`);
    const outdated = ["facts", "cleared", "confirm", "confirmers", "check", "last check", "begun", "call"];
    forget(
      ctx,
      visit,
      outdated.map((tag) => `${tag} ${number}`),
    );
    once(visit, `facts ${number}`, () => stricter);
    return callTool(ctx, visit, order);
  }
  record(ctx, visit, request, reply);
  for (const warning of reply.warnings ?? []) warn(ctx, { ...warning, node: visit.node });
  return reply;
}

/** Asks a worker how a tool is configured now. Throws `UNKNOWN_TOOL`. */
export function toolFacts(ctx: StepContext, visit: Visit, tool: string, tag: string): ToolFacts {
  const summary = `${visit.node}: look up the policy of ${tool}`;
  const facts = ask(ctx, visit, tag, () => ({ type: "toolFacts", request: { tool }, summary }));
  forget(ctx, visit, [tag]);
  ctx.state.settings.tools[tool] = facts;
  return facts;
}

function confirmAndCall(ctx: StepContext, visit: Visit, order: ToolCallOrder, request: ToolRequest): ToolReply {
  const { number, tool, facts, among = 1 } = order;
  const cleared =
    recall<{ kept?: Json }>(visit, `cleared ${number}`) ??
    (hasBegun(visit, number) ? {} : clear(ctx, visit, order, request));
  once(visit, `cleared ${number}`, () => cleared);
  if (cleared.kept !== undefined) return { result: cleared.kept };
  if (!facts.isProcess) return call(ctx, visit, order, request);
  return { result: callChild(ctx, visit, `child ${number}`, { process: tool, input: request.args, among }) };
}

/** Returns once the call may be made, or with the result of an earlier one that is `kept` in its place. */
function clear(ctx: StepContext, visit: Visit, order: ToolCallOrder, request: ToolRequest): { kept?: Json } {
  const { calls } = ctx.state;
  const { number, tool, facts, title, byModel } = order;
  const isWrite = facts.risk !== "read";
  const left = isWrite && !facts.isProcess ? leftCallLike(ctx, visit, request) : undefined;
  let choice = left && isKeptUnasked(left) ? "keepEarlier" : undefined;
  const isAsked =
    taskOf(ctx.state, visit, `confirm ${number}`) ??
    visit.results[`confirm ${number}`] ??
    visit.results[`ask again ${number}`];
  if (!choice && (left || isAsked || facts.confirm || (isWrite && calls.confirmNextWrite))) {
    // A model's arguments were checked with its answer.
    if (!byModel) check(ctx, visit, "check", request);
    choice = confirm(ctx, visit, { request, facts, title, left });
    if (isWrite) calls.confirmNextWrite = false;
  }
  if (!left) return {};
  // Among several calls, one with other arguments may be what a later call would repeat.
  const isItsOwn = left.isSame || !(visit.item || byModel);
  if (choice === "keepEarlier") {
    if (!isItsOwn) once(visit, `recorded ${number}`, () => true);
    else takeOver(ctx, visit, tool, left, "kept");
    if (facts.undo === "impossible") countIrreversible(ctx.state, visit, request);
    visit.hasCalled = true;
    return { kept: left.result };
  }
  if (isItsOwn) takeOver(ctx, visit, tool, left, "repeated");
  return {};
}

/** Whether the call has been handed to a worker, so that withdrawing its visit can no longer stop it. */
export function hasBegun(visit: Visit, number: number): boolean {
  return recall(visit, `begun ${number}`) !== undefined;
}

/** What an admin has to look for in the other system. */
export function callInDoubt(visit: Visit): JsonObject | undefined {
  const number = Object.keys(visit.results)
    .findLast((tag) => tag.startsWith("unknown "))
    ?.split(" ")[1];
  const request = recall<ToolRequest>(visit, `request ${number}`);
  return request && { tool: request.tool, args: request.args };
}

/** After an unknown outcome, giving a result says that the call did happen, and so can be compensated. */
export function settleAsDone(ctx: StepContext, visit: Visit, number: number, result: Json): void {
  const request = recall<ToolRequest>(visit, `request ${number}`);
  if (!request || !recall(visit, `unknown ${number}`)) return;
  if (result !== null) record(ctx, visit, request, { result });
  else {
    const message = `The call of ${request.tool} was skipped with no result, and may or may not have done its work`;
    warn(ctx, { code: "OUTCOME_UNKNOWN", message, node: visit.node });
  }
}

function check(ctx: StepContext, visit: Visit, tag: string, request: ToolRequest): Foreign | null {
  const summary = `${visit.node}: check the arguments of ${request.tool}`;
  return ask(ctx, visit, `${tag} ${request.call}`, () => ({ type: "checkTool", request, summary }));
}

/** Whatever asks for the call again after this failure makes a new try, and does not repeat an old one. */
function countTry(visit: Visit, number: number): void {
  visit.results[`tries ${number}`] = { value: (recall<number>(visit, `tries ${number}`) ?? 1) + 1 };
}

/**
 * An admin's `retry` of an unknown outcome says that the write is missing. Once the work has been withdrawn, nobody
 * wants it any more. Only a call that can be both repeated and compensated is made again, to be sure of it.
 */
function refuseWithdrawnRetry(ctx: StepContext, visit: Visit, number: number, facts: ToolFacts): void {
  const isRetry =
    recall(visit, `unknown ${number}`) && !visit.results[`call ${number}`] && !visit.waiting[`call ${number}`];
  if (!visit.abandoned || !isRetry || (facts.repeatable && facts.undo !== "impossible")) return;
  forget(ctx, visit, [`unknown ${number}`]);
  throw new StepwellError("TOOL_FAILED", "The call was not made again, since its work had been withdrawn.");
}

function call(
  ctx: StepContext,
  visit: Visit,
  { number, tool, facts, attempts }: ToolCallOrder,
  request: ToolRequest,
): ToolReply {
  const changesWorld = facts.risk !== "read";
  if (!hasBegun(visit, number)) waitIfPaused(ctx.state);
  const making = { ...request, making: { facts, tries: recall<number>(visit, `tries ${number}`) ?? 1 } };
  try {
    refuseWithdrawnRetry(ctx, visit, number, facts);
    const foreign = facts.isForeign && check(ctx, visit, "last check", making);
    once(visit, `begun ${number}`, () => true);
    ctx.state.calls.hasWrites ||= facts.undo !== "unneeded";
    // A call that cannot be undone blocks send-backs past it from the moment that it may have begun.
    if (facts.undo === "impossible") countIrreversible(ctx.state, visit, request);
    const order = {
      summary: `${visit.node}: call ${tool}`,
      attempts: facts.repeatable ? (attempts ?? DEFAULT_ATTEMPTS) : 1,
      ...(changesWorld && { changesWorld }),
      ...(facts.isLocal && { isLocal: facts.isLocal }),
    };
    if (!foreign) {
      const reply = ask(ctx, visit, `call ${number}`, () => ({ ...order, type: "tool", request: making }));
      visit.hasCalled = true;
      if (reply.wasMadeBefore) once(visit, `noticed reset ${number}`, () => holdAfterReset(ctx.state));
      return reply;
    }
    const { timeoutMs, inlineBytes } = request;
    const returned = ask(ctx, visit, `call ${number}`, () => ({
      ...order,
      type: "foreign",
      request: { ...foreign, timeoutMs, failsAs: "TOOL_FAILED" },
    }));
    visit.hasCalled = true;
    return ask(ctx, visit, `keep ${number}`, () => ({
      type: "keepResult",
      request: { tool, returned, ...(inlineBytes && { inlineBytes }) },
      summary: `${visit.node}: keep the result of ${tool}`,
      ...(changesWorld && { changesWorld }),
    }));
  } catch (error) {
    const isUnknown = changesWorld && hasCode(error, "TIMEOUT", "CANCELLED", "OUTCOME_UNKNOWN", "INTERNAL");
    if (isStepwellError(error)) countTry(visit, number);
    // After a plain failure, an `onError` route or a model would go on as if nothing had been done.
    if (isUnknown) {
      once(visit, `unknown ${number}`, () => true);
      visit.hasCalled = true;
      throw new StepwellError("OUTCOME_UNKNOWN", `${tool} may or may not have done its work: ${error.message}`);
    }
    if (isStepwellError(error) && !recall(visit, `unknown ${number}`)) uncountIrreversible(ctx, visit, number);
    throw error;
  }
}

/** A `tool` node that only reads needs no record beyond its visit's. */
function record(
  ctx: StepContext,
  visit: Visit,
  request: ToolRequest,
  { result, files = request.files }: ToolReply,
): void {
  const { tool, args, node, byModel } = request;
  const facts = own(ctx.state.settings.tools, tool);
  if (!facts || (facts.risk === "read" && !byModel) || visit.results[`recorded ${request.call}`]) return;
  once(visit, `recorded ${request.call}`, () => true);
  if (facts.risk !== "read") visit.hasWritten = true;
  const completed = emit(
    ctx,
    "tool.completed",
    { node, visit: visit.id },
    { tool, args, ...(byModel && { call: request.call, result }) },
  );
  if (facts.undo === "unneeded") return;
  ctx.state.calls.hasWrites = true;
  completed.call = { key: `${visit.id}:${request.call}`, node, ...placeOf(visit), tool, args, result, files };
  if (facts.undo === "impossible") completed.call.irreversible = true;
}
