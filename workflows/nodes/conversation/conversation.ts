/** A conversation answers messages one at a time, each in the room that it is for, until a room with `next` is done. */
import { resolvedBytes } from "../../context/values.ts";
import {
  failureOf,
  hasCode,
  isConfigurationFault,
  isStepwellError,
  type StepwellError,
} from "../../contract/errors.ts";
import { mapValues, own, valueAt } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import type { Conversation } from "../../definition/nodes/conversation.ts";
import { errorPolicy } from "../../definition/routes.ts";
import {
  ASLEEP,
  expireKnowledge,
  filesWritten,
  forget,
  isBusy,
  type NodeBehaviour,
  type Outcome,
  restartConversation,
  timeoutOutcome,
  warn,
} from "../../engine/node-api.ts";
import { askIntent, askRoom, outlivesConversation } from "./ask.ts";
import { discard, fixedReply, messageName, nextMessage, receive, rendered, reply } from "./messages.ts";
import { type ConversationData, keep, roomOf, type Scene, sceneOf, type Turn } from "./position.ts";
import type { RoomResult } from "./talk.ts";
import { inLanguage, purposesOf } from "./wording.ts";

const MESSAGE_BYTES = 16 * 1024;
/** A visit hands on its latest corrections. */
const MOST_CORRECTIONS = 50;
/** The model's own failures. They end in the fixed reply, since the user can try again and an admin could do no more. */
const UNANSWERABLE = ["INVALID_OUTPUT", "MAX_TURNS", "MAX_TOOL_ERRORS", "TOO_LARGE"] as const;

export const conversation: NodeBehaviour<Conversation, ConversationData> = {
  messageOf: (node) => ({ name: messageName(node), from: node.from, replies: true }),
  takesFeedback: true,
  basisOf: () => ({ kind: "answer", templates: {}, seesAll: true }),
  identityOf: (node) => ({ ...node, rooms: mapValues(node.rooms, ({ next, ...room }) => room) }),
  routeOf: (node, output) => own(node.rooms, String(valueAt(output, ["room"])))?.next,
  perform(ctx, visit, node) {
    const scene = sceneOf(ctx, visit, node);
    const outcome = untilLeft(scene);
    const files = filesWritten(visit);
    return {
      ...outcome,
      change: { kept: keep(scene), ...(files && { files }) },
      lessons: scene.at.corrections
        .filter(outlivesConversation)
        .map((one) => ({ ...one, scope: "activity", visibility: "private" })),
    };
  },
};

function untilLeft(scene: Scene): Outcome {
  const { ctx, visit, node, at } = scene;
  try {
    open(scene);
    for (;;) {
      at.turn ??= beginTurn(scene);
      const outcome = advance(scene, at.turn);
      if (outcome) return outcome;
    }
  } catch (signal) {
    if (isStepwellError(signal)) return leaveByError(scene, signal);
    const isSilent = signal === ASLEEP && visit.awaitedMessage !== undefined && !isBusy(visit);
    const timedOut = isSilent && timeoutOutcome(ctx, visit, node);
    if (!timedOut) throw signal;
    expireKnowledge(ctx.state);
    at.turn = null;
    return timedOut;
  }
}

/** The engine would take the route too, but without keeping the rooms. */
function leaveByError(scene: Scene, error: StepwellError): Outcome {
  const { ctx, visit, at } = scene;
  const policy = errorPolicy(ctx.definition, visit.node);
  if (typeof policy !== "object" || isConfigurationFault(error) || visit.abandoned) throw error;
  if (at.turn) discard(scene, at.turn.message.id);
  at.turn = null;
  const failure = { code: error.code, message: excerpt(failureOf(error).message, 2000) };
  return { next: policy, error: failure, reason: `failed with ${failure.code}: ${failure.message}` };
}

function open(scene: Scene): void {
  const { ctx, visit, node, at } = scene;
  if (visit.data.isOpen) return;
  const text = rendered(scene, inLanguage(node.say, at.language) ?? "").trim();
  if (text) reply(scene, at.answered, text, null);
  // A send-back can bring back a turn whose message has been answered since.
  if (!ctx.state.messages.inbox.some(({ id }) => id === at.turn?.message.id)) at.turn = null;
  visit.data.isOpen = true;
}

function beginTurn(scene: Scene): Turn {
  const message = nextMessage(scene);
  if (!message) throw ASLEEP;
  receive(scene, message);
  const [first = null, second] = Object.keys(scene.node.rooms);
  return { message, room: second ? scene.at.room : first, isRouted: false, replyTo: message.id };
}

/** One question to a model, and what follows from its answer. */
function advance(scene: Scene, turn: Turn): Outcome | undefined {
  const { ctx, visit, node } = scene;
  const content = turn.message.text ?? turn.message.data ?? "";
  if (resolvedBytes(content) > MESSAGE_BYTES) turn.ending = "tooLong";
  if (typeof content === "string" && content.trim() === "") turn.ending = "unclear";
  if (turn.ending) {
    const { served } = turn;
    const names = { purposes: purposesOf(node, scene.at.language) };
    endTurn(scene, turn, served?.reply ?? fixedReply(scene, turn.room, turn.ending, names), served?.room ?? turn.room);
    return undefined;
  }
  let outcome: Outcome | undefined;
  try {
    if (turn.room !== null) outcome = takeResult(scene, turn, turn.room, askRoom(scene, turn, turn.room));
    else {
      const room = askIntent(scene, turn);
      Object.assign(turn, room === undefined ? { ending: "unclear" } : { room, isRouted: true });
    }
  } catch (error) {
    if (!isStepwellError(error) || !UNANSWERABLE.some((code) => hasCode(error, code))) throw error;
    warn(ctx, { code: error.code, message: `The fixed reply was used. ${error.message}`, node: visit.node });
    turn.ending = "fallback";
  }
  restartConversation(ctx, visit);
  forget(ctx, visit, ["corrections"]);
  return outcome;
}

function takeResult(scene: Scene, turn: Turn, name: string, result: RoomResult): Outcome | undefined {
  const { node, at } = scene;
  const { next } = roomOf(node, name);
  const hasOthers = Object.keys(node.rooms).length > 1;
  at.house = result.house;
  if (result.reply === null) {
    turn.room = null;
    if (turn.isRouted || !hasOthers) turn.ending = "unclear";
    return undefined;
  }
  at.room = name;
  if (result.topic) at.topics[name] = result.topic;
  const older = at.corrections.filter(({ key }) => !result.corrections.some((one) => one.key === key));
  at.corrections = [...older, ...result.corrections].slice(-MOST_CORRECTIONS);

  const isFinished = result.product !== null;
  if (result.isPartly && !turn.isRouted && hasOthers) {
    // A room that still has a question keeps it for when the user comes back.
    if (isFinished) reply(scene, turn.replyTo, result.reply, name);
    Object.assign(turn, { room: null, served: { room: name, reply: isFinished ? "" : result.reply } });
  } else endTurn(scene, turn, result.reply, name);
  return isFinished && next
    ? { output: result.product, next: { route: next }, reason: `"${name}" is done` }
    : undefined;
}

function endTurn(scene: Scene, turn: Turn, text: string, room: string | null): void {
  if (text) reply(scene, turn.replyTo, text, room);
  discard(scene, turn.message.id);
  scene.at.turn = null;
}
