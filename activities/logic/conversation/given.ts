/**
 * Keeps only the values that somebody has given. A model fills a gap with a likely value, whatever it is told, so code
 * looks for each number, text and date in what was said. A choice among named options is the model's to make.
 */
import { isEqual, isObject, type Json, type JsonObject, own } from "../../../workflows/contract/json.ts";
import { propertiesOf, type Room } from "../../../workflows/definition/nodes/conversation.ts";
import { type Clock, daysIn } from "./dates.ts";
import { numbersIn } from "./numbers.ts";

export interface Sources {
  message: string;
  /** The user's earlier messages in this entry. */
  earlier: string[];
  /** What else a value may come from: tool results, shared values, knowledge. */
  facts: string[];
  clock: Clock;
}

interface Said extends Sources {
  text: string;
  /** Without spaces and marks, so that "ab 12 3cd" has "AB123CD". */
  compact: string;
  words: Set<string>;
  numbers: Set<number>;
  /** The days that the model has given, for any field. */
  days: string[];
}

/** Of a longer text, such as a reason that the model has shortened, this share of the words must have been said. */
const SHARE_OF_LONG_TEXT = 0.6;
const SHORT_TEXT_WORDS = 3;
const STEM_CHARS = 5;
const ISO_DATE = /^\d{4}-\d\d-\d\d/;
const NUMBER = /^-?\d+(\.\d+)?$/;
const ONE_THING = /\b(an?|single|myself|alone|(just|only|for) me)\b/;

const folded = (text: string): string => text.normalize("NFKC").toLowerCase();
const compacted = (text: string): string => text.replace(/[^\p{L}\p{N}]/gu, "");

/** Words are cut to their stems, and Chinese into characters. */
function wordsOf(text: string): string[] {
  const words = text.match(/\p{Script=Han}|\d+|[^\P{L}\p{Script=Han}]+/gu) ?? [];
  return words.map((word) => (/\d/.test(word) ? word : word.replace(/s$/, "").slice(0, STEM_CHARS)));
}

/** `values` less those that nobody gave, and with each date as code reads it. `known` are the room's already. */
export function givenValues(room: Room, values: JsonObject, known: JsonObject, sources: Sources): JsonObject {
  const text = folded([sources.message, ...sources.earlier, ...sources.facts].join("\n"));
  const said: Said = {
    ...sources,
    text,
    compact: compacted(text),
    words: new Set(wordsOf(text)),
    numbers: numbersIn(text),
    days: Object.values(values).flatMap((value) => (typeof value === "string" && ISO_DATE.exec(value)?.[0]) || []),
  };
  return Object.fromEntries(
    Object.entries(propertiesOf(room)).flatMap(([field, property]) => {
      const value = own(values, field) ?? null;
      const given = value === null || isEqual(value, own(known, field)) ? value : checked(value, property, said);
      return given === null ? [] : [[field, given]];
    }),
  );
}

/** Null if it was not given. */
function checked(value: Json, schema: Json | undefined, said: Said): Json {
  const {
    "x-inferred": isInferred,
    type,
    format,
    enum: options,
    const: only,
    items,
    properties,
  } = isObject(schema) ? schema : {};
  if (isInferred === true || typeof value === "boolean" || value === null || only !== undefined) return value;
  if (Array.isArray(value)) {
    const kept = value.map((item) => checked(item, items, said)).filter((item) => item !== null);
    return kept.length > 0 ? kept : null;
  }
  if (isObject(value)) {
    const entries = Object.entries(value).map(([key, part]) => [
      key,
      checked(part, isObject(properties) ? own(properties, key) : undefined, said),
    ]);
    const kept = entries.filter(([, part]) => part !== null);
    return kept.length > 0 ? Object.fromEntries(kept) : null;
  }
  const text = String(value).trim();
  if (typeof value === "number" || NUMBER.test(text)) {
    const isCount = type === "integer" || options !== undefined;
    const isGiven = said.numbers.has(Math.abs(Number(text))) || (isCount && text === "1" && ONE_THING.test(said.text));
    return isGiven || (type === "string" && !isCount && isCopied(text, said)) ? value : null;
  }
  // One that is not among the options is refused afterwards, with the list of them.
  if (options !== undefined) return value;
  if (ISO_DATE.test(text)) return dayGiven(text, said);
  if (!isCopied(folded(text), said) && !isTimeGiven(text, said)) return null;
  return (format === "date" && daysIn(text, said.clock)[0]?.[0]) || value;
}

function isCopied(text: string, said: Said): boolean {
  if (text.includes("@")) return said.text.includes(text);
  const compact = compacted(text);
  if (compact === "") return text !== "" && said.text.includes(text);
  if (compact.length > STEM_CHARS && said.compact.includes(compact)) return true;
  const words = wordsOf(text);
  const missing = words.filter((word) => !said.words.has(word) && !said.numbers.has(Number(word)));
  if (missing.some((word) => /\d/.test(word))) return false;
  return missing.length <= (words.length > SHORT_TEXT_WORDS ? words.length * (1 - SHARE_OF_LONG_TEXT) : 0);
}

/** "3 pm" may be written down as 15:00. */
function isTimeGiven(text: string, { numbers, text: said }: Said): boolean {
  const hour = Number(/^(\d\d?):\d\d/.exec(text)?.[1]);
  return numbers.has(hour) || numbers.has(hour % 12) || (hour % 12 === 0 && /noon|midnight|中午|午夜/.test(said));
}

/** The model's date if it is a reading of what was said. If it has miscounted the one day in the message, that day. */
function dayGiven(value: string, { text, message, earlier, clock, days }: Said): Json {
  const day = value.slice(0, 10);
  if (text.includes(day)) return value;
  const [only, another] = daysIn(message, clock);
  if (daysIn([message, ...earlier].join("\n;\n"), clock).some((readings) => readings.includes(day))) return value;
  // A day that another field has taken is not this one's: "from tomorrow" does not say until when.
  return only && !another && !only.some((one) => days.includes(one)) ? `${only[0]}${value.slice(10)}` : null;
}
