import { StepwellError } from "../contract/errors.ts";
import { own, toJson } from "../contract/json.ts";
import { withoutVersion } from "../contract/process-name.ts";
import { asText } from "../contract/text.ts";
import type { NodeOf } from "../definition/schema.ts";
import {
  callChild,
  deadlineOf,
  evaluate,
  forget,
  isDue,
  isoTime,
  LABEL_CHARS,
  type NodeBehaviour,
  once,
  pausedMs,
  renderAll,
  type StepContext,
  stopDependents,
  timeoutText,
  type Visit,
} from "../engine/node-api.ts";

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
  skip: (_ctx, _visit, node, output) => ({ output, next: { route: node.next } }),
  itemIdentityOf: (node) => node.input,
  labelsItself: true,
  basisOf: (_instance, { process, input, forEach }) => ({
    kind: "write",
    fixed: [withoutVersion(process)],
    templates: { input: input ?? (forEach === undefined ? {} : "{{ item }}") },
  }),
  approvalOf: ({ state }, node) => (own(state.settings.processes, node.process)?.needsOthers ? {} : undefined),
};

/** The clock stands still during a pause, which holds the child too. */
function checkDeadline(ctx: StepContext, visit: Visit, timeout: string): void {
  const hasEnded = "child" in visit.results;
  if (hasEnded && !("deadline" in visit.results)) return;
  const written = { key: "timeout", form: "by", text: timeout, from: ctx.now } as const;
  const at = once(visit, "deadline", () => deadlineOf(ctx, visit, written) - pausedMs(ctx)) + pausedMs(ctx);
  if (!hasEnded && ctx.state.status.paused) {
    forget(ctx, visit, ["timeout"]);
    return;
  }
  if (!hasEnded && !isDue(ctx, visit, "timeout", at, `${visit.node}: times out at ${isoTime(at)}`)) return;
  // A retry gets the whole time again.
  forget(ctx, visit, ["deadline", "timeout"]);
  if (hasEnded) return;
  stopDependents(ctx, visit, `it timed out ${timeoutText(timeout, at)}`, "awaitAll");
  throw new StepwellError("TIMEOUT", `The child timed out ${timeoutText(timeout, at)}.`);
}
