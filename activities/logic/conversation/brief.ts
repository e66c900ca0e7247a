/** A conversation's model call, as a worker takes it: what the model is shown, and what becomes of its answer. */

import { offload, resolve } from "../../../workflows/context/values.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { isObject, type Json, type JsonObject, own, valueAt } from "../../../workflows/contract/json.ts";
import { type Known, ROOM_KNOWLEDGE } from "../../../workflows/contract/knowledge.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { expression } from "../../../workflows/definition/expressions/expression.ts";
import { renderText } from "../../../workflows/definition/expressions/template.ts";
import { NO_ROOM, propertiesOf, REPLY_CHARS, sharedOf } from "../../../workflows/definition/nodes/conversation.ts";
import { offersChoice, readAnswer } from "../../../workflows/nodes/conversation/answers.ts";
import { roomOf } from "../../../workflows/nodes/conversation/position.ts";
import type { Correction, RoomResult, Talk } from "../../../workflows/nodes/conversation/talk.ts";
import { replyTemplate } from "../../../workflows/nodes/conversation/wording.ts";
import type { Verdict } from "../answers/answer.ts";
import type { ChatMessage } from "../answers/chat.ts";
import { queryWords } from "../knowledge/words.ts";
import { fence, harmless } from "../prompt/fence.ts";
import { isEmpty } from "../prompt/pieces.ts";
import type { ToolPolicy } from "../tools/policy.ts";
import { consentNames } from "./consent-text.ts";
import type { Setting } from "./decide.ts";
import { fill, spaced } from "./fields.ts";
import { messagesOf, type Recallable, recallable } from "./memory.ts";
import { decideAfter, type Writes } from "./not-done.ts";
import { type Exchange, type MadeCall, readRoom, readRoomIndex } from "./room-index.ts";
import { answerSchema, envelopeOf, isSaidUnchecked, type RoomAnswer, roomSystem } from "./room-prompt.ts";
import { type Keeping, record } from "./room-record.ts";

const SHOWN_CORRECTIONS = 10;
const SHOWN_FIELDS = 6;

export interface Brief {
  system: string;
  /** The room's turns so far, and the message to answer. */
  chat: { earlier: ChatMessage[]; message: string };
  /** What `recall` can read of the room's memory. */
  recallable?: Recallable;
  /** The data that the model sees in front of the message, by name, the most stable first. */
  shown: JsonObject;
  knowledge: Known[];
  /** The schema that is asked for, and the one that the answer is held to. */
  schema: JsonObject;
  envelope: JsonObject;
  /** The answer's `text` may be shown to the user while it is written. */
  isReply?: boolean;
  /** What else the room's expressions can read. */
  names: JsonObject;
  questionFor?(tool: ToolPolicy, args: Json): string;
  /** The answer that a text stands for, if it is prose that can be taken as one. */
  asJson?(text: string, calls: MadeCall[]): string | undefined;
  accept(answer: Json, calls: MadeCall[], writes: Writes): Promise<Verdict>;
}

interface Sources extends Keeping {
  scope: JsonObject;
  knowledge: Known[];
  /** The definition's own, for a user whose zone is not known. */
  timeZone: string | undefined;
}

type IntentTalk = Extract<Talk, { kind: "intent" }>;
type RoomTalk = Extract<Talk, { kind: "room" }>;

export async function briefFor(talk: Talk, sources: Sources): Promise<Brief> {
  const message = asText(await resolve(talk.message, sources.store));
  return talk.kind === "intent" ? intentBrief(talk, message, sources) : roomBrief(talk, message, sources);
}

function intentBrief({ rooms, current }: IntentTalk, message: string, { node }: Sources): Brief {
  const intent = { type: "string", enum: [...rooms, NO_ROOM] };
  // What a room collects says more of it than one line does: "directed by" is for the room that has a director.
  const purposes = rooms.map((name) => {
    const room = roomOf(node, name);
    const fields = Object.keys(propertiesOf(room)).slice(0, SHOWN_FIELDS).map(spaced);
    return `${name}: ${room.purpose}${fields.length > 0 ? ` (${fields.join(", ")})` : ""}`;
  });
  const envelope = { type: "object", required: ["intent"], properties: { intent } };
  return {
    system: [
      "Name the intent of the user's message: what they want now. The intents:",
      ...purposes,
      `${NO_ROOM}: only if the message has nothing to do with any of these`,
      'Answer with JSON alone, on one line: {"intent":"NAME"}',
      ...(current ? [`The talk so far was about ${current}. A message that goes on with it has that intent.`] : []),
    ].join("\n"),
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
  const { node, scope, store, memoryTokens } = sources;
  const { room: name, language, prefix, summary } = talk;
  const room = roomOf(node, name);
  const house = await readRoomIndex(talk.house, store);
  const stored = await readRoom(own(house.rooms, name), store);
  // A shared value that another room has got is not asked for again.
  const before = { ...stored, fields: { ...fill(room, {}, house.shared).fields, ...stored.fields } };
  const fromProcess = sharedOf(node).paths.map((path) => [path, valueAt(scope, expression(path).path ?? []) ?? null]);
  const shared: JsonObject = { ...Object.fromEntries(fromProcess), ...house.shared };
  const isCorrection = ({ key }: Known): boolean => key.startsWith(ROOM_KNOWLEDGE);
  const knowledge = sources.knowledge.filter((entry) => !isCorrection(entry));
  const note = asText((await resolve(talk.note ?? null, store)) ?? "");
  const question = [offersChoice(room.purpose) ? "" : room.purpose, before.recent.at(-1)?.assistant ?? ""].join("\n");
  const setting: Setting = {
    ...{ name, room, before, message, language, prefix, scope },
    reading: readAnswer(message, before.stage === "confirming" ? question : ""),
    isRouted: talk.isRouted,
    isUnasked: talk.isUnasked === true,
    clock: { now: String(scope.now), zone: talk.timeZone ?? sources.timeZone },
    facts: [],
    say: (reply, names) => renderText(replyTemplate(node, room, reply, language), { ...scope, ...names }).trim(),
  };
  const corrections = relevant(setting, [...sources.knowledge.filter(isCorrection).reverse(), ...before.corrections]);
  const shown = {
    shared,
    otherRooms: Object.fromEntries(Object.entries(house.index).filter(([other]) => other !== name)),
    corrections,
    topics: before.topics,
    lastText: before.text,
    fields: before.fields,
    askedFor: before.stage === "confirming" ? "confirmation" : before.asked,
  };
  const canRecall = room.topic !== undefined || Boolean(room.tools?.length);
  const talksWithTools = room.topic !== undefined && Boolean(room.tools?.length);
  // A model that is held to no schema answers in the form in which it seems to have answered before.
  const asAnswered = (exchange: Exchange): Exchange =>
    talksWithTools
      ? { ...exchange, assistant: JSON.stringify({ offTopic: false, text: exchange.assistant }) }
      : exchange;
  const schema = answerSchema(room);
  return {
    system: [
      roomSystem(name, room, setting.clock),
      note && `A colleague has spoken with the user, and tells you: ${harmless(note)}`,
    ]
      .filter(Boolean)
      .join("\n"),
    chat: {
      earlier: [
        ...accountOf(summary, canRecall && Boolean(before.leftOut)),
        ...before.recent.flatMap((exchange) => messagesOf(asAnswered(exchange), memoryTokens)),
      ],
      message,
    },
    ...(canRecall && { recallable: recallable(before, store) }),
    shown: Object.fromEntries(Object.entries(shown).filter(([, value]) => !isEmpty(value))),
    knowledge,
    schema,
    envelope: envelopeOf(schema),
    isReply: isSaidUnchecked({ minConfidence: node.minConfidence, ...room }),
    names: { fields: before.fields },
    questionFor(tool, args) {
      const question = setting.say("consent", { tool: tool.name, args, ...consentNames(tool, args, language) });
      if (question.length <= REPLY_CHARS) return question;
      throw new StepwellError(
        "TOO_LARGE",
        "The arguments are too long to be shown to the user, who has to confirm them.",
      );
    },
    // Few providers hold a model to a schema while it has tools. Prose will do where the topic is not in doubt.
    asJson: (text, calls) =>
      talksWithTools && (talk.isRouted || calls.length > 0) && /^\s*[^\s{`[<][^{]*$/.test(text)
        ? JSON.stringify({ offTopic: false, text })
        : undefined,
    async accept(given, calls, writes) {
      const answer = given as RoomAnswer;
      // A correction gives its new value only to a message that has the old one.
      const taught = corrections.filter((one) =>
        message.toLowerCase().includes(asText(valueAt(one, ["was"]) ?? "").toLowerCase()),
      );
      const facts = [
        ...calls.map(({ text }) => text),
        ...[Object.values(shared), taught, knowledge.map(({ value }) => value), summary ?? "", note].map(asText),
      ];
      const decision = decideAfter(writes, { ...setting, facts }, answer);
      if (decision && "problem" in decision) return decision;
      const result = await record({ ...setting, before: decision ? before : stored }, house, decision, calls, sources);
      const held = await offload(given, store, sources.inlineBytes);
      const isPartly = answer.partlyOffTopic === true && !["yes", "no", "cancel"].includes(setting.reading);
      return { output: { ...result, answer: held, isPartly } satisfies RoomResult };
    },
  };
}

function accountOf(summary: string | undefined, canRecall: boolean): ChatMessage[] {
  const lines = [
    summary && `${fence("EARLIER TALK", [harmless(summary)])}\nThat summarizes the start of this talk.`,
    canRecall && 'The start of this talk is left out. recall can search it, with ref "talk".',
  ].filter(Boolean);
  return lines.length > 0 ? [{ role: "user", content: lines.join("\n") }] : [];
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
