/** What a room makes of its model's answer: its next state, and what to say. */
import { hashOf } from "../../../workflows/contract/hash.ts";
import { type JsonObject, jsonBytes, own } from "../../../workflows/contract/json.ts";
import { KEY_CHARS } from "../../../workflows/contract/knowledge.ts";
import { asText, excerpt } from "../../../workflows/contract/text.ts";
import {
  boundsOf,
  type Language,
  propertiesOf,
  type ReplyName,
  type Room,
} from "../../../workflows/definition/nodes/conversation.ts";
import type { Reading } from "../../../workflows/nodes/conversation/answers.ts";
import type { Correction, RoomResult } from "../../../workflows/nodes/conversation/talk.ts";
import { inLanguage } from "../../../workflows/nodes/conversation/wording.ts";
import { failedChecks } from "../answers/answer.ts";
import { joined } from "./consent-text.ts";
import type { Clock } from "./dates.ts";
import { valuesAfter } from "./entry.ts";
import { type Filled, type Lack, labelOf, lackOf, problemText, summaryOf, withDefaults } from "./fields.ts";
import type { Exchange, RoomFile } from "./room-index.ts";
import { mayWrite, needsConfirming, type RoomAnswer } from "./room-prompt.ts";

const TEXT_CHARS = 4000;
const TOPIC_CHARS = 60;
const MOST_TOPICS = 20;
const CORRECTION_BYTES = 600;

export interface Setting {
  name: string;
  room: Room;
  before: RoomFile;
  message: string;
  /** The message as an answer to a question that asks for a yes. */
  reading: Reading;
  isRouted: boolean;
  isUnasked: boolean;
  clock: Clock;
  /** Where else than from the room's talk a value may come. */
  facts: string[];
  language: Language;
  /** What the keys of its corrections start with. */
  prefix: string;
  scope: JsonObject;
  say(reply: ReplyName, names?: JsonObject): string;
}

export interface Decision {
  change: Partial<RoomFile>;
  /** The reply's paragraphs. */
  lines: string[];
  product?: { room: string; fields: JsonObject; text: string | null };
  corrections?: Correction[];
  entry?: Exchange["entry"];
  receipt?: RoomResult["receipt"];
  tookNothing?: boolean;
  isIdle?: boolean;
  isYesUncounted?: boolean;
}

export function isOffTopic({ room, before, reading, isRouted }: Setting, answer: RoomAnswer): boolean {
  const isAwaited =
    before.stage === "confirming" ? reading !== "other" && reading !== "yesAndMore" : isCancelled(before, reading);
  // Against the router's word, only a topic room with nothing to write may refuse: the message is out of its bounds.
  return Boolean(answer.offTopic) && !isAwaited && (!isRouted || (room.topic !== undefined && !answer.text?.trim()));
}

function isCancelled({ stage, asked }: RoomFile, reading: Reading): boolean {
  return reading === "cancel" && (stage === "confirming" || asked !== null);
}

/** A `problem` is the model's to mend. What is wrong with the user's values is said to the user. */
export function decide(setting: Setting, answer: RoomAnswer): Decision | { problem: string } {
  const { room, before, reading, say } = setting;
  const { isFresh, ...filled } = valuesAfter(setting, answer);
  const hasNews = filled.changed.length > 0 || filled.refused !== undefined;
  // "Cancel" may also be the answer to "Do you want to cancel or to exchange?".
  const isOption = filled.changed.some(
    (field) => /cancel|取消/i.test(asText(filled.fields[field] ?? "")) && field === before.asked,
  );
  const isDropped = isFresh && !hasNews && before.stage !== "done" && hasValues(before.fields);
  if (isDropped || (isCancelled(before, reading) && !isOption))
    return { change: { stage: "open", fields: {}, asked: null }, lines: [say("dropped")], entry: "ends" };

  const isChanged = isFresh || filled.changed.length > 0;
  const decision =
    askFor(setting, filled) ?? (room.topic === undefined ? settle : write)(setting, answer, filled.fields, isChanged);
  if ("problem" in decision) return decision;
  // What a model writes to a yes is "Done!", and nothing has been done yet.
  const isAside = room.topic === undefined && mayWrite(room) && !decision.product && reading === "other";
  const aside = isAside ? excerpt(answer.text?.trim() ?? "", TEXT_CHARS) : "";
  // Values that have been handed on cannot be amended here, so the next entry starts empty.
  const isHandedOn = decision.product !== undefined && room.next !== undefined;
  const isAsked = before.stage === "confirming";
  const isUnanswered = room.topic === undefined && !hasNews && !aside && !decision.product;
  return {
    ...decision,
    change: {
      fields: filled.fields,
      asked: null,
      isDeclined: false,
      ...decision.change,
      ...(isHandedOn && { fields: {} }),
    },
    lines: [aside, ...decision.lines].filter(Boolean),
    corrections: [...(isFresh ? [] : fieldCorrections(setting, filled)), ...(decision.corrections ?? [])].filter(
      ({ value }) => jsonBytes(value) <= CORRECTION_BYTES,
    ),
    ...((isHandedOn || isFresh) && { entry: isHandedOn ? "ends" : "begins" }),
    tookNothing: !hasNews && !isAsked,
    // At a confirmation, a message that the model takes for a yes is this room's.
    isIdle:
      isUnanswered && (isAsked ? reading === "other" && !answer.confirmed : ["other", "yesAndMore"].includes(reading)),
    isYesUncounted: isAsked && answer.confirmed === true && !decision.product,
  };
}

function hasValues(fields: JsonObject): boolean {
  return Object.keys(fields).length > 0;
}

/** The question for the first value that is wrong or missing. */
function askFor({ room, language, say }: Setting, { fields, refused }: Filled): Decision | undefined {
  const properties = propertiesOf(room);
  const [first = ""] = Object.keys(properties);
  const isEmpty = room.topic === undefined && !hasValues(fields);
  const lack: Lack | undefined = refused ?? lackOf(room, withDefaults(room, fields)) ?? (isEmpty ? {} : undefined);
  if (!lack) return undefined;
  const { field = Object.keys(properties).find((one) => !Object.hasOwn(fields, one)) ?? first, problem, either } = lack;
  if (either) {
    const alternatives = either.map((needed) =>
      joined(
        needed.map((one) => labelOf(room, one, language)),
        language,
      ),
    );
    const choices = alternatives.join(language === "zh" ? "，或者" : ", or the ");
    const asked = either.map((needed) => needed.join(" and ")).join(", or ");
    return { change: { stage: "open", asked }, lines: [say("askEither", { choices, fields })] };
  }
  const property = own(properties, field);
  const names = { field: labelOf(room, field, language), fields };
  const question = inLanguage(property?.["x-ask"], language) ?? say("ask", names);
  const complaint =
    problem && lack.field ? [say("invalid", { ...names, problem: problemText(property, problem, language) })] : [];
  return { change: { stage: "open", asked: field }, lines: [...complaint, question] };
}

/** Code reads the yes. The model only vouches that the rest of "yes, and now a poem" is for another room. */
function isAccepted({ before, reading, isUnasked }: Setting, answer: RoomAnswer): boolean {
  if (before.stage !== "confirming" || before.isDeclined || isUnasked) return false;
  return reading === "yes" || (reading === "yesAndMore" && answer.confirmed === true && answer.partlyOffTopic === true);
}

/** What to say to an answer that is no yes, and changes nothing. */
function askAgain({ reading, say }: Setting, names: JsonObject): Decision {
  if (reading === "no") return { change: { isDeclined: true }, lines: [say("change", names)] };
  return { change: {}, lines: [say("confirm", names), say("yesOrNo")] };
}

function finished({ room, say }: Setting, names: JsonObject): Pick<Decision, "lines" | "receipt"> {
  const done = say("done", names);
  const receipt = room.next && { pending: say("pending", names), done, failed: say("failed", names) };
  return { lines: [done], ...(receipt && { receipt }) };
}

/** A fields room that has all its values. */
function settle(setting: Setting, answer: RoomAnswer, given: JsonObject, isChanged: boolean): Decision {
  const { name, room, before, language, scope, say } = setting;
  const fields = withDefaults(room, given);
  const product = { room: name, fields, text: null };
  const names = { summary: summaryOf(room, fields, language), fields };
  if (before.stage === "done" && !isChanged) return { change: {}, lines: [say("idle", names)] };
  const failed = failedChecks(room, { ...scope, fields, output: product });
  if (failed.length > 0) return { change: { stage: "open" }, lines: [...failed, say("change", names)] };
  if (needsConfirming(room) && (isChanged || !isAccepted(setting, answer))) {
    const isRepeated = before.stage === "confirming" && !isChanged;
    return isRepeated ? askAgain(setting, names) : { change: { stage: "confirming" }, lines: [say("confirm", names)] };
  }
  return { change: { stage: room.next ? "open" : "done" }, ...finished(setting, names), product };
}

/** A topic room that has all its values. */
function write(
  setting: Setting,
  answer: RoomAnswer,
  given: JsonObject,
  isChanged: boolean,
): Decision | { problem: string } {
  const { name, room, before, reading, prefix, scope, say } = setting;
  const fields = withDefaults(room, given);
  const names = { summary: "", fields };
  if (!isChanged && isAccepted(setting, answer))
    return {
      change: { stage: "done" },
      ...finished(setting, names),
      product: { room: name, fields, text: before.text },
    };
  const text = answer.text?.trim() ?? "";
  const isAsked = before.stage === "confirming";
  if ((text === "" || (isAsked && reading === "unclear")) && before.text !== null && !isChanged)
    return isAsked ? askAgain(setting, names) : { change: {}, lines: [say("idle", names)] };
  const product = { room: name, fields, text };
  const failed = [...brokenBounds(room, text), ...failedChecks(room, { ...scope, fields, output: product })];
  if (failed.length > 0) return { problem: `The answer fails a check. ${failed.join(" ")}` };

  const last = before.topics.at(-1);
  const topic = excerpt(answer.topic?.trim() || (last ?? ""), TOPIC_CHARS);
  const topics = topic === "" || topic === last ? before.topics : [...before.topics, topic].slice(-MOST_TOPICS);
  const correction = before.text !== null && answer.correction?.trim();
  const key = `${prefix}${topic}/${hashOf(correction || "").slice(0, 8)}`;
  const corrections = correction ? [{ key, value: { topic, correction } }] : [];
  return needsConfirming(room)
    ? { change: { stage: "confirming", text, topics }, lines: [text, say("confirm", names)], corrections }
    : { change: { stage: "done", text, topics }, lines: [text], product, corrections };
}

function brokenBounds(room: Room, text: string): string[] {
  const { avoid = [], minLines = 1, maxLines = Number.POSITIVE_INFINITY, maxChars = TEXT_CHARS } = boundsOf(room) ?? {};
  const lines = text.split("\n").filter((line) => line.trim() !== "").length;
  const folded = (one: string): string => one.normalize("NFKC").toLowerCase();
  // "war" is not in "warm", while Chinese has no spaces to go by.
  const mentions = (word: string): boolean =>
    new RegExp(
      `${/^\w/.test(word) ? "\\b" : ""}${word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}${/\w$/.test(word) ? "\\b" : ""}`,
    ).test(folded(text));
  return [
    lines < minLines && `The text has ${lines} lines, and needs at least ${minLines}.`,
    lines > maxLines && `The text has ${lines} lines, and may have at most ${maxLines}.`,
    [...text].length > maxChars && `The text may have at most ${maxChars} characters.`,
    ...avoid.map((word) => mentions(folded(word)) && `The text must not mention "${word}".`),
  ].filter((fault) => fault !== false);
}

/** A change to a finished entry may as well be the next entry, so nothing is learned from it. */
function fieldCorrections({ prefix, before }: Setting, { fields, changed }: Filled): Correction[] {
  return (before.stage === "done" ? [] : changed).flatMap((field) => {
    const [was, now] = [own(before.fields, field), own(fields, field)];
    if (was === undefined || now === undefined) return [];
    return { key: excerpt(`${prefix}${field}/${asText(was)}`, KEY_CHARS), value: { field, was, now } };
  });
}
