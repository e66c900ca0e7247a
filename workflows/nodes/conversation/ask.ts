/** The two questions that a conversation puts to a model, from the workflow's side. */
import { hashOf } from "../../contract/hash.ts";
import { type Json, own, toJson, valueAt } from "../../contract/json.ts";
import { type Known, ROOM_KNOWLEDGE } from "../../contract/knowledge.ts";
import { asText, excerpt } from "../../contract/text.ts";
import { expressionsIn } from "../../definition/expressions/template.ts";
import { commonSites, propertiesOf, type Room, roomSites } from "../../definition/nodes/conversation.ts";
import { summarizerOf } from "../../definition/uses.ts";
import { askSummary, converse, emit, evaluate, knowledgeOf, lookUp, overlaysOf } from "../../engine/node-api.ts";
import { askConsent } from "./consent.ts";
import { roomOf, type Scene, type Turn } from "./position.ts";
import type { RoomResult, Talk, TalkQuestion } from "./talk.ts";

const QUERY_CHARS = 1000;
const OWNER_CHARS = 20;
/** The owner of the corrections that stay in their conversation. */
const UNSHARED = "here";

/** The model's own words. The rest of an output is what the worker made of them. */
function answerIn(output: Json): Json | undefined {
  return valueAt(output, ["answer"]);
}

/** The room for a message, if there is one. */
export function askIntent({ ctx, visit, node }: Scene, { message, served }: Turn): string | undefined {
  const rooms = Object.keys(node.rooms).filter((name) => name !== served?.room || served.isIdle);
  const current = served?.isIdle ? { current: served.room } : {};
  const talk: Talk = { kind: "intent", message: message.text ?? message.data, rooms, ...current };
  const question = { talk, reads: [], ...toJson({ model: node.model, minConfidence: node.minConfidence }) };
  const intent = valueAt(converse(ctx, visit, { question, answerIn, known: [], retry: node.retry }), [
    "answer",
    "intent",
  ]);
  return rooms.find((name) => name === intent && name !== served?.room);
}

export function askRoom(scene: Scene, turn: Turn, name: string): RoomResult {
  const { ctx, visit, node, at } = scene;
  const room = roomOf(node, name);
  const { message, isRouted } = turn;
  const { model, minConfidence, maxTokens, maxTurns, maxToolErrors, tools } = { ...node, ...room };
  const owner = ownerOf(scene, name, room);
  const talk: Talk = {
    kind: "room",
    message: message.text ?? message.data,
    room: name,
    house: at.house,
    language: at.language,
    isRouted,
    prefix: prefixOf(name, owner ?? UNSHARED),
    ...toJson({
      isUnasked: isUnasked(scene, turn) || undefined,
      timeZone: message.timeZone,
      summary: own(at.summaries, name),
      note: at.note,
    }),
  };
  // `reads` only gets these values to the worker, which decides what the model is shown.
  const reads = [...commonSites(node), ...roomSites(room, [])].flatMap(({ form, text }) =>
    form === "template" || text === undefined ? expressionsIn(text) : String(text),
  );
  const question: TalkQuestion = {
    talk,
    prompt: "Answer the user's message.",
    reads: ["now", ...reads],
    ...toJson({ model, minConfidence, maxTokens, tools }),
  };
  return converse(ctx, visit, {
    question,
    answerIn,
    known: knownIn(scene, turn, name, owner),
    maxTurns,
    maxToolErrors,
    retry: node.retry,
    confirmWithUser: (call) => askConsent(scene, turn, call),
    afterCall({ facts }, result) {
      if (facts.risk !== "read") turn.hasWritten ||= !("miss" in result);
    },
  }) as RoomResult;
}

function isUnasked({ at: { addressed, isInterrupted } }: Scene, { message, isRouted, isCarried }: Turn): boolean {
  if (isRouted || isCarried || isInterrupted) return true;
  return addressed !== undefined && (addressed.actor !== message.actor || message.id <= addressed.after);
}

/** Adds what has left a room's prompt to its summary. If that fails, the room can still `recall` it. */
export function summarizeTalk({ ctx, visit, at }: Scene): void {
  const model = summarizerOf(ctx.definition);
  if (at.toSummarize && model !== undefined) {
    const { room, talk } = at.toSummarize;
    const place = { node: visit.node, visit: visit.id };
    const of = { talk, before: own(at.summaries, room) ?? "" };
    const { text, problem, usage } = askSummary(ctx, visit, () => ({ ...place, model, of }));
    emit(ctx, "context.summarized", place, { of: "room", room, usage, problem });
    if (text) at.summaries = { ...at.summaries, [room]: text };
  }
  delete at.toSummarize;
}

/** A correction may hold a phone number or an address, so it stays in its conversation unless the room says whose it is. */
function ownerOf({ ctx, visit }: Scene, name: string, { learnCorrections, customer }: Room): string | undefined {
  if (learnCorrections === "shared") return "shared";
  if (customer === undefined) return undefined;
  const key = evaluate(ctx, visit, `customer of ${name}`, { kind: "inline", templates: { customer } }).customer ?? "";
  return key === "" ? undefined : hashOf(asText(key)).slice(0, OWNER_CHARS);
}

function prefixOf(name: string, owner: string): string {
  return `${ROOM_KNOWLEDGE}${name}/${owner}/`;
}

export function outlivesConversation({ key }: { key: string }): boolean {
  return key.split("/")[1] !== UNSHARED;
}

/** The node's own `knowledge`, and the corrections that were made in this room and no other. */
function knownIn({ ctx, visit, node, at }: Scene, turn: Turn, name: string, owner: string | undefined): Known[] {
  const room = roomOf(node, name);
  const general = (node.knowledge ? knowledgeOf(ctx, overlaysOf(ctx.state, visit.branch), visit.node) : []).filter(
    ({ key }) => !key.startsWith(ROOM_KNOWLEDGE),
  );
  if (owner === undefined) return general;
  const prefix = prefixOf(name, owner);
  const { text } = turn.message;
  // The owner is a word of each key, which ranks their entries above other people's on the same topic.
  const words = `${owner} ${at.topics[name] ?? ""} ${typeof text === "string" ? text : ""}`;
  const found = lookUp(ctx, visit, "corrections", {
    ...(room.fields && { keys: Object.keys(propertiesOf(room)).map((field) => `${prefix}${field}/*`) }),
    ...(room.topic !== undefined && { query: excerpt(words, QUERY_CHARS) }),
  });
  return [...general, ...found.filter(({ key }) => key.startsWith(prefix))];
}
