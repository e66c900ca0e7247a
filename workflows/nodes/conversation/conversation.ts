/** A conversation answers messages one at a time, each in the room that it is for, until a room with `next` is done. */
import { resolvedBytes } from "../../context/values.ts";
import {
  failureOf,
  hasCode,
  isConfigurationFault,
  isStepwellError,
  type StepwellError,
} from "../../contract/errors.ts";
import { type Json, mapValues, own, valueAt } from "../../contract/json.ts";
import { excerpt } from "../../contract/text.ts";
import { type Conversation, isExit } from "../../definition/nodes/conversation.ts";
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
import { askIntent, askRoom, outlivesConversation, summarizeTalk } from "./ask.ts";
import { asksForSomething, carriedTurn, isWriteAhead, keepWish } from "./leaving.ts";
import {
  discard,
  fixedReply,
  latestMessage,
  messageName,
  nextMessage,
  receive,
  rendered,
  reply,
  sayReceipts,
  waitingSender,
} from "./messages.ts";
import { type ConversationData, keep, roomOf, type Scene, sceneOf, type Turn } from "./position.ts";
import type { RoomResult } from "./talk.ts";
import { inLanguage, purposesOf, replyTemplate } from "./wording.ts";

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
      if (!at.turn) summarizeTalk(scene);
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
  const { messages } = ctx.state;
  at.language = node.language ?? messages.language ?? at.language;
  const isBack = messages.handedBack?.node === visit.node;
  const templates = [
    isBack && replyTemplate(node, undefined, "handedBack", at.language),
    inLanguage(node.say, at.language),
  ];
  const text = rendered(scene, templates.filter(Boolean).join("\n")).trim();
  sayReceipts(scene);
  if (text) reply(scene, waitingSender(scene) ?? at.answered, text, null);
  if (isBack) {
    Object.assign(at, { note: messages.handedBack?.note ?? null, room: null });
    delete messages.handedBack;
  }
  // A send-back can bring back a turn whose message has been answered since.
  if (!messages.inbox.some(({ id }) => id === at.turn?.message.id)) at.turn = carriedTurn(scene);
  at.isInterrupted = true;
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
    const names = { purposes: purposesOf(node, scene.at.language), summary: "", fields: {} };
    const text = served?.reply ?? (turn.isCarried ? "" : fixedReply(scene, turn.room, turn.ending, names));
    if (turn.ending === "unclear" && !served) keepWish(scene, turn);
    endTurn(scene, turn, text, served?.room ?? turn.room);
    return undefined;
  }
  if (turn.room !== null && isExit(roomOf(node, turn.room))) {
    endTurn(scene, turn, "", turn.room);
    return leaveBy(scene, turn.room, { room: turn.room, fields: {}, text: null });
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
    // "Put it another way" after a write would invite the user to order it twice.
    turn.ending = turn.hasWritten === undefined ? "fallback" : turn.hasWritten ? "unreported" : "failed";
  }
  restartConversation(ctx, visit);
  forget(ctx, visit, ["corrections"]);
  return outcome;
}

function takeResult(scene: Scene, turn: Turn, name: string, result: RoomResult): Outcome | undefined {
  const { node, at } = scene;
  const hasOthers = Object.keys(node.rooms).length > 1;
  at.house = result.house;
  if (result.reply === null) {
    turn.room = null;
    if (turn.isRouted || !hasOthers) turn.ending = "unclear";
    return undefined;
  }
  remember(scene, name, result);
  const isFinished = result.product !== null;
  const text = withoutPromise(scene, turn, name, result) ?? result.reply;
  // A room's model often misses a change of topic that the one which names intents sees.
  const isIdle = result.isIdle === true && !result.isPartly;
  if ((result.isPartly || isIdle) && !turn.isRouted && hasOthers) {
    // A room that still has a question keeps it for when the user comes back, unless they think it answered.
    const isSaid = isFinished || result.isYesUncounted === true;
    if (isSaid && text) reply(scene, turn.replyTo, text, name);
    Object.assign(turn, { room: null, served: { room: name, reply: isSaid ? "" : text, isIdle } });
  } else {
    const mayHoldWish = !hasOthers && roomOf(node, name).topic === undefined && !turn.isCarried;
    if (result.isPartly || (mayHoldWish && (result.tookNothing || asksForSomething(turn)))) keepWish(scene, turn);
    endTurn(scene, turn, text, name);
  }
  return isFinished ? leaveBy(scene, name, result.product) : undefined;
}

function remember({ at }: Scene, name: string, result: RoomResult): void {
  at.room = name;
  if (result.topic) at.topics[name] = result.topic;
  const older = at.corrections.filter(({ key }) => !result.corrections.some((one) => one.key === key));
  at.corrections = [...older, ...result.corrections].slice(-MOST_CORRECTIONS);
  if (result.isCleared) delete at.summaries?.[name];
  if (result.leftOut) at.toSummarize = { room: name, talk: result.leftOut };
}

/** If a write is still ahead of a finished entry, `done` is put off until after it. This gives what is said instead. */
function withoutPromise(scene: Scene, turn: Turn, room: string, { receipt }: RoomResult): string | undefined {
  const { ctx, visit, node } = scene;
  const { next } = roomOf(node, room);
  if (!receipt || !next || !isWriteAhead(scene, next)) return undefined;
  const { messages, counters } = ctx.state;
  const { pending, ...texts } = receipt;
  const place = { node: visit.node, room, branch: visit.branch, message: turn.replyTo };
  messages.receipts = [...(messages.receipts ?? []), { ...place, texts, sendBacks: counters.sendBack }];
  return pending;
}

function leaveBy({ node }: Scene, name: string, output: Json): Outcome | undefined {
  const { next } = roomOf(node, name);
  return next ? { output, next: { route: next }, reason: `"${name}" is done` } : undefined;
}

function endTurn(scene: Scene, turn: Turn, text: string, room: string | null): void {
  if (text) reply(scene, turn.replyTo, text, room);
  discard(scene, turn.message.id);
  scene.at.isInterrupted = turn.ending !== undefined && !turn.served;
  Object.assign(scene.at, { turn: null, addressed: { actor: turn.message.actor, after: latestMessage(scene) } });
}
