/** One item of a `forEach`. It does what a visit of the node would, and gives its output to the visit that owns it. */

import { StepwellError } from "../../contract/errors.ts";
import { type Json, toJson } from "../../contract/json.ts";
import { asText } from "../../contract/text.ts";
import { callInDoubt } from "../calls/call-tool.ts";
import { evaluate } from "../core/compute.ts";
import type { Finished } from "../core/lists.ts";
import { behaviourOf } from "../core/node-behaviour.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { removeWork, stopDependents } from "../core/stop.ts";
import type { Visit } from "../core/work-state.ts";
import { type FanOut, takeResult } from "./each.ts";
import type { VisitRole } from "./visit-role.ts";

const MESSAGE_CHARS = 500;

export const ITEM: VisitRole = {
  noun: "item",
  messageChars: MESSAGE_CHARS,
  perform: (ctx, visit, node) => behaviourOf(ctx, node).perform(ctx, visit, node),

  complete(ctx, visit, node: FanOut, { output = null, warning }) {
    checkBlocked(ctx, visit, node, output);
    if (warning) warn(ctx, warning);
    // An output with a warning is a stand-in, such as a fallback. It gets no hash, so that no later visit reuses it.
    finish(ctx, visit, { result: output, hash: warning ? null : (visit.item?.hash ?? null) });
  },

  fail(ctx, visit, node: FanOut, error) {
    emit(ctx, "item.failed", { node: visit.node, visit: visit.id }, { index: visit.item?.index ?? 0, error });
    const isResult = visit.abandoned
      ? error.code !== "OUTCOME_UNKNOWN"
      : node.onItemError === "collect" && !visit.needsPerson;
    if (isResult) finish(ctx, visit, { error });
    else visit.fault = error;
  },

  incidentOf(ctx, visit, node: FanOut) {
    const { item, needsPerson } = visit;
    // Then the failure is the owner's, which wakes the item if it is retried.
    if (node.onItemError === "fail" && !needsPerson) return undefined;
    const form = behaviourOf(ctx, node).skipForm?.(node);
    return { canSkip: true, form, details: toJson({ index: item?.index, item: item?.value, ...callInDoubt(visit) }) };
  },

  skip: (ctx, visit, _skipped, reply) => finish(ctx, visit, { result: reply.data, hash: null }),
};

function checkBlocked(ctx: StepContext, visit: Visit, { blocked }: FanOut, output: Json): void {
  if (!blocked || visit.abandoned) return;
  const extra = { names: { output } };
  if (!evaluate(ctx, visit, "blocked", { kind: "each", conditions: { holds: blocked.when } }, extra).holds) return;
  const operation = { kind: "inline", templates: { reason: blocked.reason }, mostChars: MESSAGE_CHARS } as const;
  throw new StepwellError("BLOCKED", asText(evaluate(ctx, visit, "reason", operation, extra).reason ?? null));
}

function finish(ctx: StepContext, visit: Visit, finished: Finished): void {
  const owner = ctx.state.works[visit.owner ?? ""];
  const index = visit.item?.index ?? 0;
  if (owner?.kind === "visit" && !visit.abandoned) {
    const inputHash = visit.item?.inputHash;
    const isWrite = "result" in finished && typeof inputHash === "string";
    takeResult(owner, index, isWrite ? { ...finished, made: [inputHash, visit.id] } : finished);
    owner.asleep = false;
    if ("result" in finished) emit(ctx, "item.completed", { node: visit.node, visit: visit.id }, { index });
  }
  stopDependents(ctx, visit, "its item has ended", "awaitAll");
  removeWork(ctx, visit, "the item has ended");
}
