/** Taking messages in order, and replying to them. */
import type { JsonObject } from "../../contract/json.ts";
import { asText } from "../../contract/text.ts";
import { nodeOf } from "../../definition/lookup.ts";
import { type Conversation, REPLY_CHARS, type ReplyName } from "../../definition/nodes/conversation.ts";
import {
  emit,
  evaluate,
  expireKnowledge,
  forget,
  type Message,
  openVisits,
  renewDefaultLimits,
  replyTo,
  restartClock,
  takeReceipts,
  type Visit,
} from "../../engine/node-api.ts";
import { type ConversationData, roomOf, type Scene } from "./position.ts";
import { languageOf, replyTemplate } from "./wording.ts";

/** A conversation's visit, or that of a task which has taken it over. */
type Speaker = Pick<Scene, "ctx"> & { visit: Visit };

export function messageName({ message = "chat" }: Conversation): string {
  return message;
}

/** The oldest that no conversation is answering. Without one, the visit is marked as waiting. */
export function nextMessage({ ctx: { state, definition }, visit, node }: Scene): Message | undefined {
  const isConversation = (other: Visit): other is Visit<ConversationData> =>
    nodeOf(definition, other.node).type === "conversation";
  const taken = openVisits(state)
    .filter(isConversation)
    .map(({ data }) => data.at?.turn?.message.id);
  const message = state.messages.inbox.find(({ id, name }) => name === messageName(node) && !taken.includes(id));
  if (message) delete visit.awaitedMessage;
  else visit.awaitedMessage = messageName(node);
  return message;
}

/** The number of the latest message that has been sent, judged or not. No message up to it answers a new question. */
export function latestMessage({ ctx: { state } }: Scene): number {
  return state.counters.message + state.commands.queue.filter(({ name }) => name === "message").length;
}

/** The message whose reply has led to this visit, if its sender still waits. */
export function waitingSender({ ctx, visit }: Speaker): number | undefined {
  const { senders, inbox } = ctx.state.messages;
  const isAnswered = (message: number): boolean => !inbox.some(({ id }) => id === message);
  return senders.findLast(
    ({ message, reply }) => isAnswered(message) && (reply?.branch ?? visit.branch) === visit.branch,
  )?.message;
}

export function receive({ ctx, visit, node, at }: Scene, { text, data, actor }: Message): void {
  emit(ctx, "message.received", { node: visit.node, visit: visit.id, actor }, { text: text ?? data });
  if (!node.language && typeof text === "string") at.language = languageOf(text) ?? at.language;
  ctx.state.messages.language = at.language;
  expireKnowledge(ctx.state);
  renewDefaultLimits(ctx);
  // `timeout` measures silence.
  restartClock(ctx, visit);
}

export function discard({ ctx: { state } }: Scene, message: number): void {
  state.messages.inbox = state.messages.inbox.filter(({ id }) => id !== message);
}

export function reply(scene: Scene, message: number, text: string, room: string | null): void {
  say(scene, message, text, room);
  scene.at.answered = message;
}

/** Tells the user how the steps after their last entry came out. */
export function sayReceipts(speaker: Speaker): void {
  for (const { message, text, room } of takeReceipts(speaker.ctx.state, speaker.visit.branch))
    say(speaker, message, text, room);
}

export function say({ ctx, visit }: Speaker, message: number, text: string, room: string | null): void {
  emit(ctx, "message.replied", { node: visit.node, visit: visit.id }, { text, room });
  // The sender waits until this is stored. Otherwise a prompt next message would never leave a gap for continue-as-new.
  ctx.state.journal.awaited = ctx.state.journal.written;
  replyTo(ctx, visit, message, text);
}

export function rendered({ ctx, visit }: Speaker, template: string, names: JsonObject = {}): string {
  const operation = { kind: "inline", templates: { text: template }, mostChars: REPLY_CHARS } as const;
  const { text } = evaluate(ctx, visit, "reply", operation, { names, inlineBytes: 8 * REPLY_CHARS });
  forget(ctx, visit, ["reply"]);
  return asText(text ?? "");
}

export function fixedReply(scene: Scene, room: string | null, name: ReplyName, names?: JsonObject): string {
  const { node, at } = scene;
  return rendered(scene, replyTemplate(node, room === null ? undefined : roomOf(node, room), name, at.language), names);
}
