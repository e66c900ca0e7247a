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
import type { Correction } from "../../../workflows/nodes/conversation/talk.ts";
import { inLanguage, plainAnswer } from "../../../workflows/nodes/conversation/wording.ts";
import { failedChecks } from "../answers/answer.ts";
import { type Filled, fill, labelOf, lackOf, problemText, summaryOf, withDefaults } from "./fields.ts";
import type { RoomFile } from "./room-index.ts";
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
}

/** A `problem` is the model's to mend. What is wrong with the user's values is said to the user. */
export function decide(setting: Setting, answer: RoomAnswer): Decision | { problem: string } {
  const { room, before, say } = setting;
  const isFresh = Boolean(room.fields && answer.startOver);
  const filled = fill(room, isFresh ? {} : before.fields, answer.fields ?? {}, answer.clear ?? []);
  if (isFresh && filled.changed.length === 0 && !filled.refused && before.stage !== "done" && hasValues(before.fields))
    return { change: { stage: "open", fields: {}, asked: null }, lines: [say("dropped")] };

  const isChanged = isFresh || filled.changed.length > 0;
  const decision =
    askFor(setting, filled) ?? (room.topic === undefined ? settle : write)(setting, answer, filled.fields, isChanged);
  if ("problem" in decision) return decision;
  const aside = room.topic === undefined && mayWrite(room) ? excerpt(answer.text?.trim() ?? "", TEXT_CHARS) : "";
  return {
    ...decision,
    change: { fields: filled.fields, asked: null, ...decision.change },
    lines: [aside, ...decision.lines].filter(Boolean),
    corrections: [...(isFresh ? [] : fieldCorrections(setting, filled)), ...(decision.corrections ?? [])].filter(
      ({ value }) => jsonBytes(value) <= CORRECTION_BYTES,
    ),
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
  const lack = refused ?? lackOf(room, withDefaults(room, fields)) ?? (isEmpty ? {} : undefined);
  if (!lack) return undefined;
  const { field = Object.keys(properties).find((one) => !Object.hasOwn(fields, one)) ?? first, problem } = lack;
  const property = own(properties, field);
  const names = { field: labelOf(room, field, language), fields };
  const question = inLanguage(property?.["x-ask"], language) ?? say("ask", names);
  const complaint =
    problem && lack.field ? [say("invalid", { ...names, problem: problemText(property, problem, language) })] : [];
  return { change: { stage: "open", asked: field }, lines: [...complaint, question] };
}

function isAccepted({ before, message }: Setting, answer: RoomAnswer): boolean {
  return before.stage === "confirming" && (plainAnswer(message) ?? answer.confirmed === true);
}

/** A fields room that has all its values. */
function settle(setting: Setting, answer: RoomAnswer, given: JsonObject, isChanged: boolean): Decision {
  const { name, room, before, message, language, scope, say } = setting;
  const fields = withDefaults(room, given);
  const product = { room: name, fields, text: null };
  const names = { summary: summaryOf(room, fields, language), fields };
  if (before.stage === "done" && !isChanged) return { change: {}, lines: [say("idle", names)] };
  const failed = failedChecks(room, { ...scope, fields, output: product });
  if (failed.length > 0) return { change: { stage: "open" }, lines: [...failed, say("change", names)] };
  if (needsConfirming(room) && (isChanged || !isAccepted(setting, answer))) {
    const isRefused = before.stage === "confirming" && !isChanged && plainAnswer(message) === false;
    return { change: { stage: "confirming" }, lines: [say(isRefused ? "change" : "confirm", names)] };
  }
  // Values that have been handed on cannot be amended here, so the next entry starts empty.
  return {
    change: room.next ? { stage: "open", fields: {} } : { stage: "done" },
    lines: [say("done", names)],
    product,
  };
}

/** A topic room that has all its values. */
function write(
  setting: Setting,
  answer: RoomAnswer,
  given: JsonObject,
  isChanged: boolean,
): Decision | { problem: string } {
  const { name, room, before, message, prefix, scope, say } = setting;
  const fields = withDefaults(room, given);
  const names = { summary: "", fields };
  if (!isChanged && isAccepted(setting, answer))
    return {
      change: { stage: "done" },
      lines: [say("done", names)],
      product: { room: name, fields, text: before.text },
    };
  const text = answer.text?.trim() ?? "";
  if (text === "" && before.text !== null && !isChanged) {
    const next = before.stage !== "confirming" ? "idle" : plainAnswer(message) === false ? "change" : "confirm";
    return { change: {}, lines: [say(next, names)] };
  }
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
