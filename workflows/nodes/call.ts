import { StepwellError } from "../contract/errors.ts";
import { toJson } from "../contract/json.ts";
import { asText } from "../contract/text.ts";
import { durationMs } from "../definition/duration.ts";
import type { NodeOf } from "../definition/schema.ts";
import { evaluate, renderAll } from "../engine/core/compute.ts";
import { LABEL_CHARS } from "../engine/core/lists.ts";
import type { NodeBehaviour } from "../engine/core/node-behaviour.ts";
import type { Visit } from "../engine/core/state.ts";
import { isoTime, type StepContext } from "../engine/core/step-context.ts";
import { stopDependents } from "../engine/core/stop.ts";
import { forget, isDue, once } from "../engine/core/work.ts";
import { callChild } from "../engine/tree/children.ts";

export const call: NodeBehaviour<NodeOf<"call">> = {
  perform(ctx, visit, node) {
    // With no `input`, an item is its child's.
    const { input = visit.item?.value ?? {} } = renderAll(ctx, visit, "input", { input: node.input });
    const templates = toJson({ label: node.label });
    const { label } = evaluate(ctx, visit, "label", { kind: "inline", templates, mostChars: LABEL_CHARS });
    if (node.timeout !== undefined) checkDeadline(ctx, visit, node.timeout);
    const order = {
      process: node.process,
      input,
      budget: node.budget,
      label: label === undefined ? label : asText(label).slice(0, LABEL_CHARS),
    };
    return { output: callChild(ctx, visit, "child", order), next: { route: node.next } };
  },
  skip: (_run, _visit, node, output) => ({ output, next: { route: node.next } }),
};

function checkDeadline(ctx: StepContext, visit: Visit, timeout: string): void {
  const at = once(visit, "deadline", () => ctx.now + durationMs(timeout));
  const hasEnded = "child" in visit.results;
  if (!hasEnded && !isDue(ctx, visit, "timeout", at, `${visit.node}: times out at ${isoTime(at)}`)) return;
  // A retry gets the whole time again.
  forget(ctx, visit, ["deadline", "timeout"]);
  if (hasEnded) return;
  stopDependents(ctx, visit, `it timed out after ${timeout}`, "all");
  throw new StepwellError("TIMEOUT", `The child took longer than ${timeout}.`);
}
