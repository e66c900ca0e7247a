import { citesOf } from "../context/scope.ts";
import { toJson } from "../contract/json.ts";
import { pathTemplate } from "../definition/expressions/template.ts";
import type { NodeOf } from "../definition/schema.ts";
import {
  ASLEEP,
  type Awaited,
  type Basis,
  expireKnowledge,
  fixedDeadline,
  isDue,
  isoTime,
  type NodeBehaviour,
  type Outcome,
  type StepContext,
  takeMessage,
  timeoutOutcome,
  type Visit,
} from "../engine/node-api.ts";

type Wait = NodeOf<"wait">;

export const wait: NodeBehaviour<Wait> = {
  isWitness: () => true,
  messageOf: awaitedBy,
  basisOf: (_instance, node) => basisOf(node),
  approvalOf: (_instance, { from }) =>
    from === undefined || [from].flat().includes("anyone") ? undefined : { assignees: from },
  perform(ctx, visit, node) {
    const timedOut = timeoutOutcome(ctx, visit, node);
    const awaited = awaitedBy(node);
    const ended = awaited ? received(ctx, visit, node, awaited) : elapsed(ctx, visit, node);
    const outcome = ended ?? timedOut;
    if (!outcome) throw ASLEEP;
    expireKnowledge(ctx.state);
    return outcome;
  },
  skip: (_ctx, _visit, node, output) => ({ output, next: { route: node.next } }),
};

function elapsed(ctx: StepContext, visit: Visit, node: Wait): Outcome | undefined {
  const form = node.for === undefined ? "until" : "for";
  const at = fixedDeadline(ctx, visit, "at", { key: form, form, text: node[form] ?? "" });
  return isDue(ctx, visit, "timer", at, `${visit.node}: wait until ${isoTime(at)}`)
    ? { output: null, next: { route: node.next } }
    : undefined;
}

function awaitedBy({ message: name, from, match }: Wait): Awaited | undefined {
  return name === undefined ? undefined : { name, from, match };
}

function received(ctx: StepContext, visit: Visit, node: Wait, awaited: Awaited): Outcome | undefined {
  const message = takeMessage(ctx, visit, awaited);
  if (!message) return undefined;
  return {
    output: message.data ?? message.text,
    next: { route: node.next },
    reason: `message "${message.name}" from ${message.actor}`,
  };
}

/**
 * A message answers all that came before it, and a delay follows all that. Under `again: reuse`, only what the wait
 * itself reads counts.
 */
function basisOf({ for: span, until, message, from, match, again }: Wait): Basis {
  const matched = citesOf(match === undefined ? [] : [match]).filter(
    ([root]) => root !== "message" && root !== "output",
  );
  const templates = toJson({ span, until, from, matched: matched.map(pathTemplate) });
  const isReused = again === "reuse";
  return { kind: "message", fixed: [message, match], templates, seesAll: !isReused, outlivesRedo: isReused };
}
