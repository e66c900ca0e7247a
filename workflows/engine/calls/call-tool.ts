/** The one path of a tool call in the workflow, whether a `tool` node or a model makes it: confirm, run, record. */

import type { Mount } from "../../context/overlay.ts";
import { hasCode, isStepwellError, StepwellError } from "../../contract/errors.ts";
import { type Json, own, toJson } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { overlaysOf } from "../core/branches.ts";
import { DEFAULT_ATTEMPTS, DEFAULT_TOOL_TIMEOUT_MS } from "../core/defaults.ts";
import type { Foreign, ToolReply, ToolRequest } from "../core/effects.ts";
import { filesOf } from "../core/layers.ts";
import type { State, ToolFacts } from "../core/state.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { askPerson } from "../core/tasks.ts";
import { ask, forget, once, placeOf, recall, waitIfPaused } from "../core/work.ts";
import type { Visit } from "../core/work-state.ts";
import { callChild } from "../tree/children.ts";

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
  const { number, facts } = order;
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
      timeoutMs: order.timeoutMs ?? facts.timeoutMs ?? DEFAULT_TOOL_TIMEOUT_MS,
      ...(order.byModel && { byModel: true, inlineBytes: MODEL_RESULT_BYTES }),
    }),
  );
  if (
    once(
      visit,
      `needs confirming ${number}`,
      () => facts.confirm || (state.calls.confirmNextWrite && facts.risk !== "read"),
    )
  ) {
    confirm(ctx, visit, order, request);
  }
  const reply: ToolReply = facts.isProcess
    ? {
        result: callChild(ctx, visit, `child ${number}`, {
          process: order.tool,
          input: request.args,
          among: order.among ?? 1,
        }),
      }
    : call(ctx, visit, order, request);
  record(ctx, visit, request, reply);
  for (const warning of reply.warnings ?? []) warn(ctx, { ...warning, node: visit.node });
  return reply;
}

/** Whether the call has been handed to a worker, so that withdrawing its visit can no longer stop it. */
export function hasBegun(visit: Visit, number: number): boolean {
  return recall(visit, `begun ${number}`) !== undefined;
}

/** After an unknown outcome, giving a result says that the call did happen, and so can be compensated. */
export function settleAsDone(ctx: StepContext, visit: Visit, number: number, result: Json): void {
  const request = recall<ToolRequest>(visit, `request ${number}`);
  if (request && recall(visit, `unknown ${number}`) && result !== null) record(ctx, visit, request, { result });
}

function check(ctx: StepContext, visit: Visit, request: ToolRequest): Foreign | null {
  const summary = `${visit.node}: check the arguments of ${request.tool}`;
  return ask(ctx, visit, `check ${request.call}`, () => ({ type: "checkTool", request, summary }));
}

/** The arguments are fixed before this, so those that a person confirms are those that run. */
function confirm(
  ctx: StepContext,
  visit: Visit,
  { number, facts, title, byModel }: ToolCallOrder,
  request: ToolRequest,
): void {
  const { tool, args } = request;
  // A model's arguments were checked with its answer.
  if (!byModel) check(ctx, visit, request);
  const why = facts.confirm ? undefined : "The context was reconstructed after records were lost.";
  const reply = askPerson(ctx, visit, `confirm ${number}`, () => ({
    kind: "tool",
    node: visit.node,
    visit: visit.id,
    seats: facts.assignees,
    decisions: ["approve", "reject"],
    details: toJson({ title, tool, args, risk: facts.risk, why }),
  }));
  if (reply.decision === "approve") {
    if (facts.risk !== "read") ctx.state.calls.confirmNextWrite = false;
    return;
  }
  forget(ctx, visit, [`confirm ${number}`]);
  const comment = reply.comment === null ? "" : `: ${excerpt(asText(reply.comment), 500)}`;
  throw new StepwellError("TOOL_REJECTED", `${reply.by} rejected the call of ${tool}${comment}`);
}

function call(
  ctx: StepContext,
  visit: Visit,
  { number, tool, facts, attempts }: ToolCallOrder,
  request: ToolRequest,
): ToolReply {
  const changesWorld = facts.risk !== "read";
  if (!hasBegun(visit, number)) waitIfPaused(ctx.state);
  const foreign = facts.isForeign && check(ctx, visit, request);
  once(visit, `begun ${number}`, () => true);
  // A call that cannot be undone blocks send-backs past it from the moment that it may have begun.
  if (facts.undo === "impossible") countIrreversible(ctx.state, visit, request);
  try {
    const order = {
      summary: `${visit.node}: call ${tool}`,
      attempts: facts.repeatable ? (attempts ?? DEFAULT_ATTEMPTS) : 1,
      ...(changesWorld && { changesWorld }),
      ...(facts.isLocal && { isLocal: facts.isLocal }),
    };
    if (!foreign) {
      const reply = ask(ctx, visit, `call ${number}`, () => ({ ...order, type: "tool", request }));
      visit.hasCalled = true;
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
    if (isUnknown) {
      once(visit, `unknown ${number}`, () => true);
      visit.hasCalled = true;
    }
    // A model that heard of a plain failure would call again, under a new idempotency key.
    if (isUnknown && (!facts.repeatable || request.byModel || visit.abandoned || facts.undo === "compensate")) {
      throw new StepwellError("OUTCOME_UNKNOWN", `${tool} may or may not have done its work: ${error.message}`);
    }
    if (isStepwellError(error) && !recall(visit, `unknown ${number}`)) uncountIrreversible(ctx, visit, number);
    throw error;
  }
}

/** The visit that counts the irreversible calls. The items of a `forEach` share the count of their owner. */
function holderOf(state: State, visit: Visit): Visit {
  const owner = state.works[visit.owner ?? ""];
  return owner?.kind === "visit" ? owner : visit;
}

function countIrreversible(state: State, visit: Visit, { tool, call: number }: ToolRequest): void {
  const holder = holderOf(state, visit);
  const count = holder.irreversibleCount ?? { calls: 0, before: own(state.calls.irreversible, visit.node) ?? null };
  holder.irreversibleCount = count;
  once(visit, `in ledger ${number}`, () => ++count.calls);
  state.calls.irreversible[visit.node] = { tool, ...placeOf(visit) };
}

function uncountIrreversible(ctx: StepContext, visit: Visit, number: number): void {
  const { state } = ctx;
  const count = holderOf(state, visit).irreversibleCount;
  if (!count || !recall(visit, `in ledger ${number}`)) return;
  forget(ctx, visit, [`in ledger ${number}`]);
  if (--count.calls > 0) return;
  if (count.before) state.calls.irreversible[visit.node] = count.before;
  else delete state.calls.irreversible[visit.node];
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
  if (!facts || (facts.risk === "read" && !byModel)) return;
  const completed = emit(
    ctx,
    "tool.completed",
    { node, visit: visit.id },
    { tool, args, ...(byModel && { call: request.call, result }) },
  );
  if (facts.undo !== "compensate") return;
  completed.call = { key: `${visit.id}:${request.call}`, node, ...placeOf(visit), tool, args, result, files };
}
