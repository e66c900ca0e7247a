/** Checks values against an author's JSON Schema. For workers and tools: the workflow never loads this. */
import type { ErrorObject } from "ajv";
import { messageOf } from "../contract/errors.ts";
import { inexactNumbers, LONG_DIGITS, losesDigits, TOO_MANY_DIGITS } from "../contract/exact-numbers.ts";
import { isObject, type Json, type JsonObject, valueAt } from "../contract/json.ts";
import type { Problem } from "../contract/problems.ts";
import { likelySpelling, listed } from "../contract/text.ts";
import { dialectOf, type Mode } from "./schema-dialect.ts";
import { linearMatcher, withinTimeLimit } from "./schema-pattern.ts";

const CACHED_SCHEMAS = 1000;
const cache = new Map<string, Validator>();

/** Gives what is wrong with a value, or undefined if that took too long to tell. */
type Validator = (value: Json) => ErrorObject[] | undefined;

function compile(schema: JsonObject, mode: Mode): Validator {
  const key = `${mode} ${JSON.stringify(schema)}`;
  let validate = cache.get(key);
  if (!validate) {
    let mayBacktrack = false;
    const plain = JSON.parse(JSON.stringify(schema), (name, value) => {
      mayBacktrack ||= runsOnJavaScript(name, value);
      // Keys that start with "x-" are the customary place for a form's own hints.
      const isHint = mode === "strict" && name.startsWith("x-");
      return isHint || (name === "$schema" && typeof value === "string") ? undefined : value;
    });
    // The library finds the root of a recursive schema only if it has an id.
    if (key.includes('"$ref":"#"')) plain.$id ??= "root";
    const ajv = dialectOf(schema, mode);
    const fits = ajv.compile(plain);
    const errorsOf = (value: Json): ErrorObject[] => (fits(value) ? [] : (fits.errors ?? []));
    validate = mayBacktrack ? (value) => withinTimeLimit(() => errorsOf(value)) : errorsOf;
    ajv.removeSchema(plain);
    if (cache.size >= CACHED_SCHEMAS) cache.clear();
    cache.set(key, validate);
  }
  return validate;
}

/** Whether a keyword is checked by one of JavaScript's own patterns. */
function runsOnJavaScript(keyword: string, value: Json): boolean {
  if (keyword === "format") return typeof value === "string";
  if (keyword === "pattern") return typeof value === "string" && !linearMatcher(value);
  return keyword === "patternProperties" && isObject(value) && !Object.keys(value).every(linearMatcher);
}

const PLAIN_KEYWORDS = new Set(
  "type required title description default minimum maximum minLength maxLength minItems maxItems".split(" "),
);

function isPlain(schema: Json): boolean {
  if (!isObject(schema)) return typeof schema === "boolean";
  return Object.entries(schema).every(([keyword, value]) => {
    if (keyword === "properties")
      return isObject(value) && Object.entries(value).every(([name, one]) => name.isWellFormed() && isPlain(one));
    if (keyword === "enum") return Array.isArray(value) && value.length > 0;
    return keyword === "items" || keyword === "additionalProperties" ? isPlain(value) : PLAIN_KEYWORDS.has(keyword);
  });
}

/** Why this is no JSON Schema, if it is none. A misspelt keyword counts, as it would silently check nothing. */
export function schemaFault(schema: JsonObject): string | undefined {
  try {
    // Compiling takes a millisecond or two, and finds nothing more in a schema that has only the plainest keywords.
    if (isPlain(schema) && dialectOf(schema, "strict").validateSchema(schema)) return undefined;
    compile(schema, "strict");
    return undefined;
  } catch (error) {
    const keyword = /unknown keyword: "(.*)"/.exec(messageOf(error))?.[1];
    if (keyword === undefined)
      return messageOf(error)
        .replace(/^(schema is invalid|strict mode): /, "")
        .replaceAll("data/", "");
    const likely = likelySpelling(keyword, Object.keys(dialectOf(schema, "strict").RULES.keywords));
    return `"${keyword}" is not a keyword.${likely ? ` Did you mean "${likely}"?` : ""}`;
  }
}

/** Whether values can be checked against a schema that has not been through `schemaFault`, such as a tool's. */
export function schemaCompiles(schema: JsonObject): boolean {
  try {
    compile(schema, "plain");
    return true;
  } catch {
    return false;
  }
}

export function problemsAgainst(schema: JsonObject, value: Json): Problem[] {
  return mismatchesAgainst(schema, value).map(({ path, message }) => ({ path, message }));
}

/** A problem, with what the schema would have taken in that place. */
export interface Mismatch extends Problem {
  types?: string[];
  values?: Json[];
}

export function mismatchesAgainst(schema: JsonObject, value: Json, mode: Mode = "plain"): Mismatch[] {
  const validate = compile(schema, mode);
  try {
    const message = "takes too long to check against the patterns of its schema";
    return validate(value)?.map((error) => mismatchOf(error, value)) ?? [{ path: [], message }];
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return [{ path: [], message: "cannot be checked, since its schema refers to itself without end" }];
  }
}

export interface Fitted {
  /** With the schema's defaults, at any depth. */
  value: Json;
  problems: Problem[];
}

export function fitted(schema: JsonObject, given: Json): Fitted {
  if (Object.keys(schema).length === 0) return { value: given, problems: [] };
  if (!JSON.stringify(schema).includes('"default":')) return { value: given, problems: problemsAgainst(schema, given) };
  const value = structuredClone(given);
  // Generated schemas often have a default that they would refuse themselves, such as null for a string.
  for (const { path } of mismatchesAgainst(schema, value, "filling")) {
    const keys = path.map(String);
    const holder = valueAt(value, keys.slice(0, -1));
    if (isObject(holder) && valueAt(given, keys) === undefined) delete holder[keys.at(-1) ?? ""];
  }
  const problems = problemsAgainst(schema, value);
  const fitsBare = problems.length > 0 && problemsAgainst(schema, given).length === 0;
  return fitsBare ? { value: given, problems: [] } : { value, problems };
}

/** The same for a value from outside, in which no number may have lost digits. */
export function admitted(schema: JsonObject, given: Json): Fitted {
  const problems = inexactNumbers(given);
  return problems.length > 0 ? { value: given, problems } : fitted(schema, given);
}

function mismatchOf(error: ErrorObject, value: Json): Mismatch {
  const { keyword, params } = error;
  const problem = problemOf(error);
  const given = valueAt(value, problem.path.map(String));
  if (keyword === "type" && /integer|number/.test(params.type) && typeof given === "string" && losesDigits(given))
    return { ...problem, message: `${TOO_MANY_DIGITS}. Its schema must allow a string for it to be kept` };
  if (keyword === "pattern" && String(params.pattern).endsWith(LONG_DIGITS))
    return { ...problem, message: "must be integer", types: ["integer"] };
  return {
    ...problem,
    ...(keyword === "type" && { types: String(params.type).split(",") }),
    ...(keyword === "enum" && { values: params.allowedValues }),
    ...(keyword === "const" && { values: [params.allowedValue] }),
  };
}

function problemOf({ instancePath, keyword, params, message }: ErrorObject): Problem {
  const path = instancePath
    .split("/")
    .slice(1)
    .map((key) => (/^\d+$/.test(key) ? Number(key) : key.replaceAll("~1", "/").replaceAll("~0", "~")));
  if (keyword === "required") return { path: [...path, params.missingProperty], message: "is required" };
  if (keyword === "additionalProperties")
    return { path: [...path, params.additionalProperty], message: "is not allowed" };
  if (keyword === "enum") {
    return { path, message: `must be one of ${listed(params.allowedValues.map((one: Json) => JSON.stringify(one)))}` };
  }
  return { path, message: message ?? "is not valid" };
}
