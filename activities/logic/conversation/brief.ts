/** A conversation's model call, as a worker takes it: what the model is shown, and what becomes of its answer. */

import { offload, resolve, type ValueStore } from "../../../workflows/context/values.ts";
import { isObject, type Json, type JsonObject, own, valueAt } from "../../../workflows/contract/json.ts";
import type { Known } from "../../../workflows/contract/knowledge.ts";
import { ROOM_KNOWLEDGE } from "../../../workflows/contract/knowledge.ts";
import { asText, excerpt } from "../../../workflows/contract/text.ts";
import { expression } from "../../../workflows/definition/expressions/expression.ts";
import { renderText } from "../../../workflows/definition/expressions/template.ts";
import {
  type Conversation,
  NO_ROOM,
  propertiesOf,
  REPLY_CHARS,
  sharedOf,
} from "../../../workflows/definition/nodes/conversation.ts";
import { roomOf } from "../../../workflows/nodes/conversation/position.ts";
import type { Correction, RoomResult, Talk } from "../../../workflows/nodes/conversation/talk.ts";
import { replyTemplate } from "../../../workflows/nodes/conversation/wording.ts";
import type { Verdict } from "../answers/answer.ts";
import { queryWords } from "../knowledge/words.ts";
import { harmless } from "../prompt/fence.ts";
import { isEmpty } from "../prompt/pieces.ts";
import type { Said } from "../prompt/remarks.ts";
import { type Decision, decide, type Setting } from "./decide.ts";
import { fill } from "./fields.ts";
import { type Exchange, type RoomFile, type RoomIndex, readRoom, readRoomIndex, withExchange } from "./room-index.ts";
import { answerSchema, datesAround, envelopeOf, type RoomAnswer, roomSystem } from "./room-prompt.ts";

const INDEXED_PRODUCTS = 3;
const SHOWN_CORRECTIONS = 10;

export interface Brief {
  system: string;
  /** The room's turns so far, and the message to answer. */
  chat: { earlier: Said[]; message: string };
  /** The data that the model sees in front of the message, by name, the most stable first. */
  shown: JsonObject;
  knowledge: Known[];
  /** The schema that is asked for, and the one that the answer is held to. */
  schema: JsonObject;
  envelope: JsonObject;
  /** What else the room's expressions can read. */
  names: JsonObject;
  accept(answer: Json): Promise<Verdict>;
}

interface Sources {
  node: Conversation;
  scope: JsonObject;
  knowledge: Known[];
  store: ValueStore;
  inlineBytes: number;
}

type RoomTalk = Extract<Talk, { kind: "room" }>;

export async function briefFor(talk: Talk, sources: Sources): Promise<Brief> {
  const message = asText(await resolve(talk.message, sources.store));
  return talk.kind === "intent" ? intentBrief(talk.rooms, message, sources) : roomBrief(talk, message, sources);
}

function intentBrief(rooms: string[], message: string, { node }: Sources): Brief {
  const intent = { type: "string", description: "What the message is for.", enum: [...rooms, NO_ROOM] };
  const purposes = rooms.map((name) => `${name}: ${roomOf(node, name).purpose}`);
  const envelope = { type: "object", required: ["intent"], properties: { intent } };
  return {
    system: ["Name the intent of the user's message. The intents:", ...purposes, `${NO_ROOM}: anything else`].join(
      "\n",
    ),
    chat: { earlier: [], message },
    shown: {},
    knowledge: [],
    schema: { ...envelope, additionalProperties: false },
    envelope,
    names: {},
    accept: async (answer) => ({ output: { answer: { intent: valueAt(answer, ["intent"]) ?? NO_ROOM } } }),
  };
}

async function roomBrief(talk: RoomTalk, message: string, sources: Sources): Promise<Brief> {
  const { node, scope, knowledge, store } = sources;
  const { room: name, language, isRouted, prefix } = talk;
  const room = roomOf(node, name);
  const house = await readRoomIndex(talk.house, store);
  const stored = await readRoom(own(house.rooms, name), store);
  // A shared value that another room has got is not asked for again.
  const before = { ...stored, fields: { ...fill(room, {}, house.shared).fields, ...stored.fields } };
  const setting: Setting = {
    name,
    room,
    before,
    message,
    language,
    prefix,
    scope,
    say: (reply, names) => renderText(replyTemplate(node, room, reply, language), { ...scope, ...names }).trim(),
  };
  const fromProcess = sharedOf(node).paths.map((path) => [path, valueAt(scope, expression(path).path ?? []) ?? null]);
  const isCorrection = ({ key }: Known): boolean => key.startsWith(ROOM_KNOWLEDGE);
  const shown = {
    shared: { ...Object.fromEntries(fromProcess), ...house.shared },
    otherRooms: Object.fromEntries(Object.entries(house.index).filter(([other]) => other !== name)),
    corrections: relevant(setting, [...knowledge.filter(isCorrection).reverse(), ...before.corrections]),
    topics: before.topics,
    lastText: before.text,
    fields: before.fields,
    askedFor: before.stage === "confirming" ? "confirmation" : before.asked,
  };
  const schema = answerSchema(room);
  return {
    system: `${roomSystem(name, room)}\n${datesAround(room, String(scope.now))}`,
    chat: { earlier: before.recent.flatMap(turnsOf), message },
    shown: Object.fromEntries(Object.entries(shown).filter(([, value]) => !isEmpty(value))),
    knowledge: knowledge.filter((entry) => !isCorrection(entry)),
    schema,
    envelope: envelopeOf(schema),
    names: { fields: before.fields },
    async accept(given) {
      const answer = given as RoomAnswer;
      // Against the router's word, only a topic room with nothing to write may refuse: the message is out of its bounds.
      const isOff = answer.offTopic && (!isRouted || (room.topic !== undefined && !answer.text?.trim()));
      const decision = isOff ? undefined : decide(setting, answer);
      if (decision && "problem" in decision) return decision;
      const result = await record({ ...setting, before: decision ? before : stored }, house, decision, sources);
      const held = await offload(given, store, sources.inlineBytes);
      return { output: { ...result, answer: held, isPartly: answer.partlyOffTopic === true } satisfies RoomResult };
    },
  };
}

function turnsOf({ user, assistant }: Exchange): Said[] {
  return [
    { role: "user", content: harmless(user) },
    { role: "assistant", content: harmless(assistant) },
  ];
}

/** Corrections of the fields that are still open, and of texts on the topic at hand. */
function relevant({ room, before, message }: Setting, corrections: Correction[]): Json[] {
  const words = new Set(queryWords(`${before.topics.at(-1) ?? ""} ${message}`));
  const applies = (value: Json): boolean => {
    if (!isObject(value)) return true;
    if (typeof value.topic === "string") return queryWords(value.topic).some((word) => words.has(word));
    const field = String(value.field);
    return Object.hasOwn(propertiesOf(room), field) && !Object.hasOwn(before.fields, field);
  };
  const latest = new Map(corrections.map(({ key, value }) => [key, value]));
  return [...latest.values()].filter(applies).slice(-SHOWN_CORRECTIONS);
}

/** Without a decision, the message was off topic. */
async function record(
  { name, room, before, message }: Setting,
  house: RoomIndex,
  decision: Decision | undefined,
  { node, store, inlineBytes }: Sources,
): Promise<Omit<RoomResult, "answer" | "isPartly">> {
  const reply = decision ? excerpt(decision.lines.join("\n"), REPLY_CHARS) : null;
  const corrections = room.learnCorrections === false ? [] : (decision?.corrections ?? []);
  const exchange = reply === null ? undefined : { user: message, assistant: reply };
  const isHandedOn = decision?.product !== undefined && room.next !== undefined && room.topic === undefined;
  const after: RoomFile = {
    ...before,
    ...decision?.change,
    earlier: own(house.rooms, name) ?? null,
    exchange: exchange ?? { offTopic: true },
    // A model that still saw an entry which has been handed on would fill the next one with its values.
    recent: isHandedOn ? [] : exchange ? withExchange(before.recent, exchange) : before.recent,
    corrections: [...before.corrections, ...corrections].slice(-2 * SHOWN_CORRECTIONS),
  };
  const product = decision?.product;
  const topic = after.topics.at(-1) ?? "";
  const index = { ...house.index };
  if (product) {
    const { finished, latest } = own(index, name) ?? { finished: 0, latest: [] };
    const entry = { ...(topic && { topic }), ...(room.fields && { fields: Object.keys(product.fields) }) };
    index[name] = { finished: finished + 1, latest: [...latest, entry].slice(-INDEXED_PRODUCTS) };
  }
  // A room shares a value when it gets it, so an old one of its own does not undo another room's correction.
  const values = Object.entries(product?.fields ?? after.fields).filter(
    ([field, value]) => sharedOf(node).fields.includes(field) && value !== own(before.fields, field),
  );
  const rooms = { ...house.rooms, [name]: await store.put(after) };
  return {
    house: await store.put({ rooms, index, shared: { ...house.shared, ...Object.fromEntries(values) } }),
    reply,
    product: product ? await offload(product, store, inlineBytes) : null,
    corrections,
    topic,
  };
}
