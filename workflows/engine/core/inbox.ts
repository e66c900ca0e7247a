/** The messages that wait to be taken: which of them a node may take, and what becomes of the others. */
import { misconfigured, StepwellError } from "../../contract/errors.ts";
import { nodeOf } from "../../definition/lookup.ts";
import { evaluateAt } from "./compute.ts";
import { type Awaited, behaviourOf } from "./node-behaviour.ts";
import { fills } from "./rights.ts";
import { peopleIn, renderPeople } from "./seats.ts";
import type { Message } from "./state.ts";
import { emit, type Instance, type StepContext } from "./step-context.ts";
import { messageTag } from "./work.ts";
import type { Visit, Work } from "./work-state.ts";

export function isFrom({ actor, roles = [] }: Pick<Message, "actor" | "roles">, seats: string[]): boolean {
  return seats.some((seat) => fills({ id: actor, roles }, seat));
}

function sendersOf(ctx: StepContext, work: Work, visit: Visit, { from = "anyone" }: Awaited): string[] {
  const senders = peopleIn("from", renderPeople(ctx, work, visit, `senders of ${visit.id}`, { from }).from);
  if (senders.length > 0) return senders;
  throw new StepwellError("NO_ASSIGNEE", `"${visit.node}" waits for a message, and its from gives nobody to send it.`);
}

/** Why a visit does not take a message, or undefined if it does. Throws if the fault is in the instance's own data. */
export function objectionTo(
  ctx: StepContext,
  work: Work,
  visit: Visit,
  awaited: Awaited,
  message: Message,
): string | undefined {
  if (!isFrom(message, sendersOf(ctx, work, visit, awaited))) return `from does not name ${message.actor}`;
  if (awaited.match === undefined) return undefined;
  const { id, name, actor, text, data } = message;
  const names = { message: { name, actor, text, data }, output: data ?? text };
  const tag = `${messageTag(id)} at ${visit.id}`;
  const { holds, problem, isOurs } = evaluateAt(
    ctx,
    work,
    visit,
    tag,
    { kind: "match", condition: awaited.match },
    { names },
  );
  if (isOurs) throw misconfigured("EXPRESSION_FAILED", `match reads what the instance does not have: ${problem}`);
  if (holds) return undefined;
  return problem ? `match cannot be tested on it: ${problem}` : "match does not hold";
}

/** Takes the oldest message that fits out of the inbox. Each one that is passed over is an event, once. */
export function takeMessage(ctx: StepContext, visit: Visit, awaited: Awaited): Message | undefined {
  const { messages } = ctx.state;
  visit.awaitedMessage = awaited.name;
  sendersOf(ctx, visit, visit, awaited);
  for (const message of messages.inbox.filter(({ name }) => name === awaited.name)) {
    const reason = objectionTo(ctx, visit, visit, awaited, message);
    if (reason === undefined) {
      messages.inbox = messages.inbox.filter((one) => one !== message);
      return message;
    }
    if (message.isUnmatched) continue;
    message.isUnmatched = true;
    const { name, actor, text, data } = message;
    emit(ctx, "message.unmatched", { node: visit.node, visit: visit.id, actor }, { name, text, data, reason });
  }
  return undefined;
}

/** The names of the messages that these nodes wait for. What is said in a conversation is answered in any round. */
export function namesAwaitedBy(instance: Instance, ids: string[]): string[] {
  return ids.flatMap((id) => {
    const node = nodeOf(instance.definition, id);
    const awaited = behaviourOf(instance, node).messageOf?.(node);
    return awaited && !awaited.replies ? awaited.name : [];
  });
}

export function dropMessages(ctx: StepContext, names: string[], reason: string): void {
  const { messages } = ctx.state;
  for (const { name, actor, text, data } of messages.inbox.filter((one) => names.includes(one.name)))
    emit(ctx, "message.dropped", { actor }, { name, text, data, reason });
  messages.inbox = messages.inbox.filter(({ name }) => !names.includes(name));
}

/** Gives the sender of a message its reply. A second reply to the same message follows the first. */
export function replyTo({ state }: StepContext, visit: Work, message: number, text: string): void {
  const sender = state.messages.senders.find((one) => one.message === message);
  if (sender)
    sender.reply = {
      text: sender.reply ? `${sender.reply.text}\n${text}` : text,
      visit: visit.key,
      branch: visit.branch,
    };
}
