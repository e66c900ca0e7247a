/** `confirm: user`. Code reads the answer, so nothing that a model writes can approve a call. */
import { ASLEEP, type PlannedCall } from "../../engine/node-api.ts";
import { readAnswer } from "./answers.ts";
import { discard, fixedReply, latestMessage, nextMessage, receive, reply } from "./messages.ts";
import type { Scene, Turn } from "./position.ts";

type Consent = { approved: boolean; comment?: string };

export function askConsent(scene: Scene, turn: Turn, call: PlannedCall): Consent {
  // One question at a time, which is claimed before its wording is awaited.
  turn.consent ??= { call: call.number, after: 0 };
  const { consent } = turn;
  if (consent.call !== call.number) throw ASLEEP;
  for (;;) {
    if (consent.after === 0) {
      const { inbox } = scene.ctx.state.messages;
      if (turn.replyTo !== turn.message.id && inbox.some(({ id }) => id === turn.replyTo)) return passOver(turn);
      putQuestion(scene, turn, call, consent.isRepeated === true);
      consent.after = latestMessage(scene);
    }
    const message = nextMessage(scene);
    if (!message) throw ASLEEP;
    turn.replyTo = message.id;
    // A "yes" that was sent before the question, or by somebody else, is no answer to it.
    const isAnswer = message.id > consent.after && message.actor === turn.message.actor;
    const reading = isAnswer ? readAnswer(message.text, call.question) : "other";
    if (reading === "other" || reading === "yesAndMore") return passOver(turn);
    receive(scene, message);
    discard(scene, message.id);
    if (reading !== "unclear") {
      delete turn.consent;
      return { approved: reading === "yes" };
    }
    Object.assign(consent, { after: 0, isRepeated: true });
  }
}

function putQuestion(scene: Scene, turn: Turn, { tool, args, question }: PlannedCall, isRepeated: boolean): void {
  // A call that release 0.1.0 planned comes without its question.
  const names = { tool, args, action: tool, summary: JSON.stringify(args) };
  const text = isRepeated
    ? [question, fixedReply(scene, turn.room, "yesOrNo")].filter(Boolean).join("\n")
    : (question ?? fixedReply(scene, turn.room, "consent", names));
  reply(scene, turn.replyTo, text, turn.room);
  discard(scene, turn.replyTo);
}

/** The message stays in the inbox, and has its own turn next. */
function passOver(turn: Turn): Consent {
  delete turn.consent;
  return { approved: false, comment: "They wrote something else, which is answered next. Do not call it again now." };
}
