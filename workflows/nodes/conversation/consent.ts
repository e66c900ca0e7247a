/** `confirm: user`. Code reads the answer, so nothing that a model writes can approve a call. */
import { ASLEEP, type PlannedCall } from "../../engine/node-api.ts";
import { discard, fixedReply, nextMessage, receive, reply } from "./messages.ts";
import type { Scene, Turn } from "./position.ts";
import { plainAnswer } from "./wording.ts";

export function askConsent(scene: Scene, turn: Turn, call: PlannedCall): { approved: boolean; comment?: string } {
  const { ctx } = scene;
  // One question at a time, which is claimed before its wording is awaited.
  turn.consent ??= { call: call.number, after: 0 };
  if (turn.consent.call !== call.number) throw ASLEEP;
  if (turn.consent.after === 0) {
    const isPassedOver =
      turn.replyTo !== turn.message.id && ctx.state.messages.inbox.some(({ id }) => id === turn.replyTo);
    if (isPassedOver) return passOver(turn);
    const question = fixedReply(scene, turn.room, "consent", { tool: call.tool, args: call.args });
    reply(scene, turn.replyTo, question, turn.room);
    discard(scene, turn.replyTo);
    turn.consent.after =
      ctx.state.counters.message + ctx.state.commands.queue.filter(({ name }) => name === "message").length;
  }
  const message = nextMessage(scene);
  if (!message) throw ASLEEP;
  turn.replyTo = message.id;
  // A "yes" that was sent before the question, or by somebody else, is no answer to it.
  const isAnswer = message.id > turn.consent.after && message.actor === turn.message.actor;
  const approved = isAnswer ? plainAnswer(message.text) : undefined;
  if (approved === undefined) return passOver(turn);
  delete turn.consent;
  receive(scene, message);
  discard(scene, message.id);
  return { approved };
}

/** The message stays in the inbox, and has its own turn next. */
function passOver(turn: Turn): { approved: false; comment: string } {
  delete turn.consent;
  return { approved: false, comment: "They wrote something else, which is answered next. Do not call it again now." };
}
