/**
 * Reads JSON as models write it. Only a habit with one possible meaning is forgiven. Whatever would take a guess goes
 * back to the model.
 */
import JSON5 from "json5";
import { messageOf } from "../../../workflows/contract/errors.ts";
import {
  canonicalJson,
  isDeeperThan,
  isObject,
  type Json,
  type JsonObject,
  valueAt,
} from "../../../workflows/contract/json.ts";
import { problemsText } from "../../../workflows/contract/problems.ts";
import { type Mismatch, mismatchesAgainst, problemsAgainst } from "../../../workflows/definition/json-schema.ts";

type Parsed = { value: Json } | { problem: string };

const CODE_BLOCK = /```(?:json[c5]?\b)?([\s\S]*?)```/gi;
const QUOTED = /"(?:[^"\\]|\\[\s\S])*"/g;
/** Fifteen digits always survive being a number. A leading zero marks an id, and `1,200` differs by country. */
const PLAIN_NUMBER = /^(?=(?:\D*\d){1,15}$)-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
/** A quoted list may hold quoted numbers, which show only once the list has been read. */
const MENDING_PASSES = 4;
const MOST_CANDIDATES = 20;

/** JSON, or else JSON5, which allows trailing commas, comments and single quotes. A line may break inside a string. */
export function parseJson(text: string): Parsed {
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    try {
      const oneLine = text.replace(QUOTED, (quoted) => quoted.replace(/\r?\n/g, "\\n"));
      return { value: JSON5.parse(oneLine, refuseNonFinite) };
    } catch {
      return { problem: messageOf(error) };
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

/** The value that a model's text gives for a schema: the whole text, a code block, or JSON among its sentences. */
export function readAnswer(text: string, schema: JsonObject, levels: number): { output: Json } | { problem: string } {
  const whole = parseJson(text);
  const blocks = [...text.matchAll(CODE_BLOCK)].map(([, block = ""]) => block);
  const valuesIn = (texts: string[]): Json[] =>
    texts.map(parseJson).flatMap((parsed) => ("value" in parsed ? [parsed.value] : []));
  const fenced = "value" in whole ? [whole.value] : valuesIn(blocks);
  const found = fenced.length > 0 ? fenced : valuesIn(bracketedIn(text));
  if (found.some((value) => isDeeperThan(value, levels)))
    return { problem: `The answer is nested deeper than ${levels} levels.` };
  if (found.length > MOST_CANDIDATES) return { problem: SEVERAL };

  const mended = found.map((value) => mend(value, schema));
  const fits = (value: Json): boolean => !isDeeperThan(value, levels) && problemsAgainst(schema, value).length === 0;
  const [answer, other] = new Map(mended.filter(fits).map((value) => [canonicalJson(value), value])).values();
  if (other !== undefined) return { problem: SEVERAL };
  if (answer !== undefined) return { output: answer };
  // Asked for one string, a model often leaves the quotes off.
  const bare = mend(text.trim(), schema);
  if (typeof bare === "string" && found.length === 0 && wantsText(schema) && fits(bare)) return { output: bare };
  const last = mended.at(-1);
  return last === undefined
    ? { problem: `The answer is not JSON: ${"problem" in whole ? whole.problem : ""}` }
    : { problem: `The answer does not fit the schema: ${problemsText(problemsAgainst(schema, last), "the answer")}` };
}

const SEVERAL = "The answer holds several JSON values. Give exactly one.";

function wantsText({ type, enum: values }: JsonObject): boolean {
  return type === "string" || Array.isArray(values);
}

/** A value with those habits undone that keep it from fitting the schema. One that fits is left as it is. */
export function mend(value: Json, schema: JsonObject): Json {
  // The holder lets the value itself be replaced like any part of it.
  const holder: JsonObject = { value: structuredClone(value) };
  for (let pass = 0; pass < MENDING_PASSES; pass++) {
    const mismatches = mismatchesAgainst(schema, holder.value ?? null);
    const done = new Set<string>();
    for (const mismatch of mismatches) {
      const path = ["value", ...mismatch.path.map(String)];
      const place = JSON.stringify(path);
      if (!done.has(place) && mendAt(holder, path, mismatch)) done.add(place);
    }
    if (done.size === 0) break;
  }
  return holder.value ?? null;
}

/** False if it has changed nothing. */
function mendAt(holder: JsonObject, path: string[], mismatch: Mismatch): boolean {
  const [parent, key = "", given] = [valueAt(holder, path.slice(0, -1)), path.at(-1), valueAt(holder, path)];
  if (given === undefined) return false;
  // Null stands for a field that is left out. If the field is required, the next check says so.
  if (given === null && isObject(parent) && parent !== holder) return delete parent[key];
  const meant = meaningOf(given, mismatch);
  if (meant === undefined) return false;
  Object.defineProperty(parent, key, { value: meant });
  return true;
}

function meaningOf(given: Json, { types = [], values = [] }: Mismatch): Json | undefined {
  if (typeof given === "number") {
    // `19.90` would lose its zero, and a longer number has lost digits already.
    const text = Number.isSafeInteger(given) ? String(given) : undefined;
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
