/** A `human` node with `conversation` takes that conversation over. Its assignees answer the user, and no model does. */
import { nodeOf } from "../../definition/lookup.ts";
import {
  emit,
  once,
  type Reply,
  renewDefaultLimits,
  type StepContext,
  type Visit,
  withPerson,
} from "../../engine/node-api.ts";
import { messageName, rendered, say, sayReceipts, waitingSender } from "./messages.ts";
import { replyTemplate } from "./wording.ts";

/** Runs each time the task's visit wakes. `decision` is there once the task has been settled. */
export function attend(ctx: StepContext, visit: Visit, id: string, decision: Reply | undefined): void {
  const { messages } = ctx.state;
  const node = nodeOf(ctx.definition, id);
  if (node.type !== "conversation") return;
  if (decision) {
    messages.handedBack = { node: id, note: decision.comment };
    delete messages.wish;
    if (!messages.users?.includes(decision.by)) messages.staff = withPerson(messages.staff, decision.by);
    return;
  }
  once(visit, "announced", () => {
    // The user is also told that they are back if the task ends without a decision, as by its timeout.
    messages.handedBack = { node: id, note: null };
    const language = node.language ?? messages.language ?? "en";
    const text = rendered({ ctx, visit }, replyTemplate(node, undefined, "handedOver", language)).trim();
    sayReceipts({ ctx, visit });
    if (text) say({ ctx, visit }, waitingSender({ ctx, visit }) ?? 0, text, null);
  });
  // What the user writes now is for the person. Left in the inbox, it would be answered a second time by a room.
  const theirs = messages.inbox.filter(({ name }) => name === messageName(node));
  if (theirs.length === 0) return;
  messages.inbox = messages.inbox.filter((one) => !theirs.includes(one));
  for (const { actor, text, data } of theirs)
    emit(ctx, "message.received", { node: visit.node, visit: visit.id, actor }, { text: text ?? data });
  ctx.state.journal.awaited = ctx.state.journal.written;
  renewDefaultLimits(ctx);
}
