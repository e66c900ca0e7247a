import { hasCode, StepwellError } from "../contract/errors.ts";
import { asText, excerpt } from "../contract/text.ts";
import { DURATION_FORM, parseDuration, parseInstant } from "../definition/common/duration.ts";
import type { NodeOf } from "../definition/schema.ts";
import {
  ASLEEP,
  evaluate,
  expireKnowledge,
  isDue,
  isoTime,
  type Message,
  messageTag,
  type NodeBehaviour,
  type Outcome,
  once,
  renderAll,
  type StepContext,
  timeoutOutcome,
  type Visit,
} from "../engine/node-api.ts";

type Wait = NodeOf<"wait">;

export const wait: NodeBehaviour<Wait> = {
  isWitness: true,
  messageOf: ({ message }) => (message === undefined ? undefined : { name: message }),
  perform(ctx, visit, node) {
    const timedOut = timeoutOutcome(ctx, visit, node);
    const ended = node.message === undefined ? elapsed(ctx, visit, node) : received(ctx, visit, node, node.message);
    const outcome = ended ?? timedOut;
    if (!outcome) throw ASLEEP;
    expireKnowledge(ctx.state);
    return outcome;
  },
  skip: (_ctx, _visit, node, output) => ({ output, next: { route: node.next } }),
};

function elapsed(ctx: StepContext, visit: Visit, node: Wait): Outcome | undefined {
  const text = asText(renderAll(ctx, visit, "when", { when: node.for ?? node.until }).when ?? null);
  const at = once(visit, "at", () => {
    const span = parseDuration(text);
    const end = node.for === undefined ? parseInstant(text) : span === undefined ? undefined : ctx.now + span;
    if (end !== undefined) return end;
    const form = node.for === undefined ? "an ISO 8601 time" : DURATION_FORM;
    throw new StepwellError("EXPRESSION_FAILED", `"${visit.node}" needs ${form}, and got ${excerpt(text, 60)}`);
  });
  return isDue(ctx, visit, "timer", at, `${visit.node}: wait until ${isoTime(at)}`)
    ? { output: null, next: { route: node.next } }
    : undefined;
}

function received(ctx: StepContext, visit: Visit, node: Wait, name: string): Outcome | undefined {
  const { state } = ctx;
  visit.awaitedMessage = name;
  const message = state.messages.inbox.find((one) => one.name === name && matches(ctx, visit, node, one));
  if (!message) return undefined;
  state.messages.inbox = state.messages.inbox.filter((one) => one !== message);
  return {
    output: message.data ?? message.text,
    next: { route: node.next },
    reason: `message "${name}" from ${message.actor}`,
  };
}

/** A message that the condition cannot even be tested on is not the one awaited. It must not stop the instance. */
function matches(ctx: StepContext, visit: Visit, { match }: Wait, { id, ...message }: Message): boolean {
  if (match === undefined) return true;
  try {
    const names = { message, output: message.data ?? message.text };
    return evaluate(ctx, visit, messageTag(id), { kind: "each", conditions: { match } }, { names }).match === true;
  } catch (error) {
    if (hasCode(error, "EXPRESSION_FAILED")) return false;
    throw error;
  }
}
