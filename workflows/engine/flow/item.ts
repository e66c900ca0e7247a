/** One item of a `forEach`. It does what a visit of the node would, and gives its output to the visit that owns it. */
import { type Failure, failureOf, isStepwellError, StepwellError } from "../../contract/errors.ts";
import { type Json, toJson } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { nodeOf } from "../../definition/lookup.ts";
import { behaviourOf } from "../../nodes/table.ts";
import { evaluate } from "../core/compute.ts";
import { decideIncident } from "../core/incidents.ts";
import type { Finished } from "../core/lists.ts";
import type { Visit } from "../core/state.ts";
import { emit, type StepContext, warn } from "../core/step-context.ts";
import { removeWork, stopDependents } from "../core/stop.ts";
import { withdrawTasks } from "../core/tasks.ts";
import { ASLEEP, forget, forgetFailures } from "../core/work.ts";
import { type FanOut, takeResult } from "./each.ts";

const MESSAGE_CHARS = 500;

export function advanceItem(ctx: StepContext, visit: Visit): void {
  const node = nodeOf(ctx.definition, visit.node) as FanOut;
  if (visit.fault) {
    settleIncident(ctx, visit, node, visit.fault);
    return;
  }
  try {
    const { output = null, warning } = behaviourOf(node).perform(ctx, visit, node);
    checkBlocked(ctx, visit, node, output);
    if (warning) warn(ctx, warning);
    // A stand-in for a result is not kept for a later visit.
    finish(ctx, visit, { result: output, hash: warning ? null : (visit.item?.hash ?? null) });
  } catch (error) {
    if (!isStepwellError(error)) throw error;
    fail(ctx, visit, node, failureOf(error));
  }
}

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
    takeResult(owner, index, finished);
    owner.asleep = false;
    if ("result" in finished) emit(ctx, "item.completed", { node: visit.node, visit: visit.id }, { index });
  }
  stopDependents(ctx, visit, "its item has ended", "all");
  removeWork(ctx, visit, "the item has ended");
}

function fail(ctx: StepContext, visit: Visit, node: FanOut, { code, message }: Failure): void {
  const error = { code, message: excerpt(message, MESSAGE_CHARS) };
  withdrawTasks(ctx, visit, "the item failed");
  forget(ctx, visit, Object.keys(visit.waiting));
  emit(ctx, "item.failed", { node: visit.node, visit: visit.id }, { index: visit.item?.index ?? 0, error });
  if (code !== "OUTCOME_UNKNOWN" && (visit.abandoned || node.onItemError === "collect")) finish(ctx, visit, { error });
  else visit.fault = error;
}

function settleIncident(ctx: StepContext, visit: Visit, node: FanOut, fault: Failure): void {
  // Then the failure is the owner's, which wakes the item if it is retried.
  if (node.onItemError === "fail" && fault.code !== "OUTCOME_UNKNOWN") throw ASLEEP;
  const behaviour = behaviourOf(node);
  const form = behaviour.skipForm?.(node);
  const item: Json | undefined = visit.item?.value;
  const reply = decideIncident(ctx, visit, fault, {
    node: visit.node,
    visit: visit.id,
    canSkip: true,
    details: toJson({ title: node.title, index: visit.item?.index, item, forms: form && { skip: form } }),
  });
  if (reply?.decision === "retry") forgetFailures(ctx, visit);
  if (reply?.decision !== "skip") return;
  behaviour.skip?.(ctx, visit, node, reply.data, reply.by);
  finish(ctx, visit, { result: reply.data, hash: null });
}
