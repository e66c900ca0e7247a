/**
 * Reads JSON as models write it. Only a habit with one possible meaning is forgiven. Whatever would take a guess goes
 * back to the model.
 */

import JSON5 from "json5";
import { messageOf } from "../../../workflows/contract/errors.ts";
import { readJson } from "../../../workflows/contract/exact-numbers.ts";
import {
  isDeeperThan,
  isEqual,
  isObject,
  type Json,
  type JsonObject,
  valueAt,
} from "../../../workflows/contract/json.ts";
import { problemsText } from "../../../workflows/contract/problems.ts";
import { admitted, type Mismatch, mismatchesAgainst } from "../../../workflows/definition/json-schema.ts";

type Parsed = { value: Json } | { problem: string };

const CODE_BLOCK = /```(?:json[c5]?\b)?([\s\S]*?)```/gi;
const QUOTED = /"(?:[^"\\]|\\[\s\S])*"/g;
const ESCAPE = /\\["'\\/bfnrtu]/g;
const MAY_OVERFLOW = /\de\+?\d{3}|\d{309}/i;
/** Fifteen digits always survive being a number. A leading zero marks an id, and `1,200` differs by country. */
const PLAIN_NUMBER = /^(?=(?:\D*\d){1,15}$)-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
/** A quoted list may hold quoted numbers, which show only once the list has been read. */
const MENDING_PASSES = 4;
const SEVERAL = "The answer holds several JSON values. Give exactly one.";

/** JSON, or else JSON5, which allows trailing commas, comments and single quotes. A line may break inside a string. */
export function parseJson(text: string): Parsed {
  try {
    return { value: readJson(text, (json) => JSON.parse(json, MAY_OVERFLOW.test(json) ? refuseNonFinite : undefined)) };
  } catch (error) {
    const problem = messageOf(error);
    // JSON5 would drop the backslashes of a path such as C:\dir.
    if (text.replace(ESCAPE, "").includes("\\")) return { problem };
    try {
      const oneLine = text.replace(QUOTED, (quoted) => quoted.replace(/\r?\n/g, "\\n"));
      return { value: readJson(oneLine, (json) => JSON5.parse(json, refuseNonFinite)) };
    } catch {
      return { problem };
    }
  }
}

function refuseNonFinite(_key: string, value: Json): Json {
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`${value} is not JSON`);
  return value;
}

/** The list or object that a string holds, if it holds one. */
export function unquoted(value: Json): Json | undefined {
  const parsed = typeof value === "string" && /^\s*[[{]/.test(value) ? parseJson(value) : undefined;
  return parsed && "value" in parsed ? parsed.value : undefined;
}

/** The outermost `{…}` and `[…]` in a text. One that is never closed ends the search: its parts are no answers. */
export function bracketedIn(text: string): string[] {
  const spans: string[] = [];
  let [depth, start, isInString] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (isInString) {
      if (char === "\\") at++;
      else if (char === '"') isInString = false;
    } else if (char === "{" || char === "[") {
      if (depth++ === 0) start = at;
    } else if (depth > 0) {
      if (char === '"') isInString = true;
      else if ((char === "}" || char === "]") && --depth === 0) spans.push(text.slice(start, at + 1));
    }
  }
  return spans;
}

/** The parts of a text that may be its JSON: its code blocks, or else what stands in brackets among its sentences. */
function candidatesIn(text: string): string[] {
  const blocks = [...text.matchAll(CODE_BLOCK)].map(([, block = ""]) => block);
  if (blocks.length > 0) return blocks;
  const spans = bracketedIn(text);
  const rest = spans.reduce((left, span) => left.replace(span, ""), text);
  // A value that was begun and never closed may be the model's last word.
  if (/[[{]\s*["{]/.test(rest)) return [];
  // In a sentence, `[1]` is a footnote and `[ ]` a box to tick. So a list counts only at the end of a line or a colon.
  const standsAlone = (span: string): boolean => {
    const at = text.indexOf(span);
    return (
      /(^|\n|:)\s*$/.test(text.slice(Math.max(0, at - 20), at)) &&
      /^\.?[ \t\r]*(\n|$)/.test(text.slice(at + span.length))
    );
  };
  return spans.filter((span) => (span.startsWith("{") ? span.includes(":") : standsAlone(span)));
}

/** The one value that a model's text gives, if it fits the schema. */
export function readAnswer(text: string, schema: JsonObject, levels: number): { output: Json } | { problem: string } {
  const whole = parseJson(text);
  const parsed = "value" in whole ? [whole] : candidatesIn(text).map(parseJson);
  const values = parsed.flatMap((one) => ("value" in one ? [one.value] : []));
  const tooDeep = { problem: `The answer is nested deeper than ${levels} levels.` };
  if (values.some((value) => isDeeperThan(value, levels))) return tooDeep;
  // Asked for one string, a model often leaves the quotes off.
  const isBare = parsed.length === 0 && wantsText(schema);
  const [value = isBare ? text.trim() : undefined] = values;
  const broken = [...parsed, whole].find((one) => "problem" in one);
  if (value === undefined) return { problem: `The answer is not JSON: ${broken?.problem}` };
  if (values.length < parsed.length || values.some((other) => !isEqual(other, value))) return { problem: SEVERAL };

  const mended = mend(value, schema, text);
  if (isDeeperThan(mended, levels)) return tooDeep;
  const { value: output, problems } = admitted(schema, mended);
  return problems.length === 0
    ? { output }
    : { problem: `The answer does not fit the schema: ${problemsText(problems, "the answer")}` };
}

function wantsText({ type, enum: values }: JsonObject): boolean {
  return type === "string" || Array.isArray(values);
}

/** A value with those habits undone that keep it from fitting the schema. `written` is the text that it was read from. */
export function mend(value: Json, schema: JsonObject, written: string): Json {
  // The holder lets the value itself be replaced like any part of it.
  const holder: JsonObject = { value: structuredClone(value) };
  for (let pass = 0; pass < MENDING_PASSES; pass++) {
    const mismatches = mismatchesAgainst(schema, holder.value ?? null);
    const done = new Set<string>();
    for (const mismatch of mismatches) {
      const path = ["value", ...mismatch.path.map(String)];
      const place = JSON.stringify(path);
      if (!done.has(place) && mendAt(holder, path, mismatch, written)) done.add(place);
    }
    if (done.size === 0) break;
  }
  return holder.value ?? null;
}

/** False if it has changed nothing. */
function mendAt(holder: JsonObject, path: string[], mismatch: Mismatch, written: string): boolean {
  const [parent, key = "", given] = [valueAt(holder, path.slice(0, -1)), path.at(-1), valueAt(holder, path)];
  if (given === undefined) return false;
  // Null stands for a field that is left out. If the field is required, the next check says so.
  if (given === null && isObject(parent) && parent !== holder) return delete parent[key];
  const meant = meaningOf(given, mismatch, written);
  if (meant === undefined) return false;
  Object.defineProperty(parent, key, { value: meant });
  return true;
}

function meaningOf(given: Json, { types = [], values = [] }: Mismatch, written: string): Json | undefined {
  if (typeof given === "number") {
    // `19.90` and `1.0` would lose their zeros, and a longer number has lost digits already.
    const isExact = Number.isSafeInteger(given) && written.includes(`${given}`) && !written.includes(`${given}.0`);
    const text = isExact ? String(given) : undefined;
    return text !== undefined && (types.includes("string") || values.includes(text)) ? text : undefined;
  }
  if (typeof given !== "string") return undefined;
  const text = given.trim();
  const folded = (value: Json): string => String(value).toLowerCase();
  const [listed, another] = values.filter((value) => typeof value !== "object" && folded(value) === folded(text));
  if (listed !== undefined && another === undefined) return listed;
  if (PLAIN_NUMBER.test(text) && (types.includes("number") || types.includes("integer"))) return Number(text);
  if (/^(true|false)$/i.test(text) && types.includes("boolean")) return folded(text) === "true";
  const inner = unquoted(text);
  return inner !== undefined && types.includes(Array.isArray(inner) ? "array" : "object") ? inner : undefined;
}
