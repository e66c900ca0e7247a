/** Checks values against an author's JSON Schema. For workers and tools: the workflow never loads this. */
import { Ajv, type ErrorObject, type KeywordDefinition, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { messageOf } from "../contract/errors.ts";
import { canonicalJson, isObject, type Json, type JsonObject } from "../contract/json.ts";
import type { Problem } from "../contract/problems.ts";
import { asText, likelySpelling, listed } from "../contract/text.ts";
import { schemaPattern } from "./expressions/pattern.ts";

const CACHED_SCHEMAS = 1000;
const cache = new Map<string, ValidateFunction>();
const dialects = new Map<string, Ajv>();

/** The library's own compares every item with every other. */
const UNIQUE_ITEMS: KeywordDefinition = {
  keyword: "uniqueItems",
  type: "array",
  schemaType: "boolean",
  errors: false,
  error: { message: "must NOT have duplicate items" },
  validate: (mustDiffer: boolean, items: Json[]) =>
    !mustDiffer || new Set(items.map(canonicalJson)).size === items.length,
};

function dialectOf(schema: JsonObject, strict: boolean): Ajv {
  const old = /draft-0[467]/.test(asText(schema.$schema ?? ""));
  const key = `${old} ${strict}`;
  let ajv = dialects.get(key);
  if (!ajv) {
    const options = {
      allErrors: true,
      strict: false,
      strictSchema: strict,
      addUsedSchema: false,
      logger: false,
      code: { regExp: Object.assign(schemaPattern, { code: "schemaPattern" }) },
    } as const;
    ajv = old ? new Ajv({ ...options, ownProperties: true }) : new Ajv2020({ ...options, ownProperties: true });
    formats.default(ajv);
    ajv.removeKeyword("uniqueItems").addKeyword(UNIQUE_ITEMS);
    dialects.set(key, ajv);
  }
  return ajv;
}

function compile(schema: JsonObject, strict: boolean): ValidateFunction {
  const key = `${strict} ${JSON.stringify(schema)}`;
  let validate = cache.get(key);
  if (!validate) {
    // Keys that start with "x-" are the customary place for a form's own hints.
    const plain = JSON.parse(JSON.stringify(schema), (name, value) =>
      (name === "$schema" && typeof value === "string") || (strict && name.startsWith("x-")) ? undefined : value,
    );
    // The library finds the root of a recursive schema only if it has an id.
    if (key.includes('"$ref":"#"')) plain.$id ??= "root";
    const ajv = dialectOf(schema, strict);
    validate = ajv.compile(plain);
    ajv.removeSchema(plain);
    if (cache.size >= CACHED_SCHEMAS) cache.clear();
    cache.set(key, validate);
  }
  return validate;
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
    if (isPlain(schema) && dialectOf(schema, true).validateSchema(schema)) return undefined;
    compile(schema, true);
    return undefined;
  } catch (error) {
    const keyword = /unknown keyword: "(.*)"/.exec(messageOf(error))?.[1];
    if (keyword === undefined)
      return messageOf(error)
        .replace(/^(schema is invalid|strict mode): /, "")
        .replaceAll("data/", "");
    const likely = likelySpelling(keyword, Object.keys(dialectOf(schema, true).RULES.keywords));
    return `"${keyword}" is not a keyword.${likely ? ` Did you mean "${likely}"?` : ""}`;
  }
}

/** Whether values can be checked against a schema that has not been through `schemaFault`, such as a tool's. */
export function schemaCompiles(schema: JsonObject): boolean {
  try {
    compile(schema, false);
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

export function mismatchesAgainst(schema: JsonObject, value: Json): Mismatch[] {
  const validate = compile(schema, false);
  try {
    return validate(value) ? [] : (validate.errors ?? []).map(mismatchOf);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return [{ path: [], message: "cannot be checked, since its schema refers to itself without end" }];
  }
}

function mismatchOf(error: ErrorObject): Mismatch {
  const { keyword, params } = error;
  return {
    ...problemOf(error),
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
