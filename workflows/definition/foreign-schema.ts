/**
 * A schema that somebody else wrote, in any draft or in OpenAPI's dialect, as JSON Schema 2020-12. What cannot be
 * understood is left out, since the service checks its arguments too. The workflow never loads this.
 */

import { LONG_DIGITS } from "../contract/exact-numbers.ts";
import { isObject, type Json, type JsonObject, mapValues } from "../contract/json.ts";

const TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"];
const words = (text: string): string[] => text.split(" ");
const ONE_SCHEMA = words("items additionalProperties unevaluatedProperties propertyNames contains not if then else");
const SCHEMA_LISTS = words("allOf anyOf oneOf prefixItems");
const SCHEMA_MAPS = words("properties patternProperties dependentSchemas $defs definitions");
const TEXTS = words("$ref $anchor title description format contentMediaType contentEncoding");
const NUMBERS = words("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf");
const COUNTS = words("minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains");

/** Changes one schema, whose parts have been converted already. `given` is how it was written. */
export type Adjust = (converted: JsonObject, given: JsonObject) => JsonObject;

export function standardSchema(given: Json | undefined, adjust: Adjust = (schema) => schema): JsonObject {
  if (!isObject(given)) return given === false ? { not: {} } : {};
  const convert = (part: Json): Json => (typeof part === "boolean" ? part : standardSchema(part, adjust));
  const schema: JsonObject = {};
  for (const [key, value] of Object.entries(withNewKeywords(given))) {
    const kept = keywordValue(key, value, convert);
    if (kept !== undefined) schema[key] = kept;
  }
  const adjusted = adjust(schema, given);
  return given.nullable === true ? orNull(adjusted) : adjusted;
}

function withNewKeywords(given: JsonObject): JsonObject {
  const schema = { ...given };
  for (const [bound, exclusive] of [
    ["minimum", "exclusiveMinimum"],
    ["maximum", "exclusiveMaximum"],
  ] as const) {
    if (given[exclusive] !== true) continue;
    schema[exclusive] = given[bound] ?? null;
    delete schema[bound];
  }
  if (Array.isArray(given.items))
    Object.assign(schema, { prefixItems: given.items, items: given.additionalItems ?? true });
  return schema;
}

function keywordValue(key: string, value: Json, convert: (part: Json) => Json): Json | undefined {
  if (ONE_SCHEMA.includes(key)) return convert(value);
  if (SCHEMA_MAPS.includes(key)) return isObject(value) ? mapValues(value, convert) : undefined;
  if (TEXTS.includes(key)) return typeof value === "string" ? value : undefined;
  if (NUMBERS.includes(key)) return typeof value === "number" ? value : undefined;
  if (COUNTS.includes(key)) return Number.isInteger(value) && Number(value) >= 0 ? value : undefined;
  if (key === "const" || key === "default") return value;
  if (key === "uniqueItems") return value === true || undefined;
  if (key === "dependentRequired") return isObject(value) ? value : undefined;
  if (key === "pattern") return typeof value === "string" ? unicodePattern(value) : undefined;
  if (key === "type") {
    // YAML reads an unquoted `null` as the value.
    const types = [...new Set([value].flat().map(String))];
    if (types.length === 0 || !types.every((type) => TYPES.includes(type))) return undefined;
    return types.length === 1 ? types[0] : types;
  }
  if (!Array.isArray(value) || value.length === 0) return undefined;
  if (SCHEMA_LISTS.includes(key)) return value.map(convert);
  if (key === "required") return [...new Set(value.map(String))];
  return key === "enum" || key === "examples" ? value : undefined;
}

/** The validator reads patterns with the `u` flag, which refuses `[\w-.]` and needless escapes such as `\_`. */
function unicodePattern(source: string): string | undefined {
  const escaped = source.replace(/(\\[wdsWDS])-|-(\\[wdsWDS])|\\([^A-Za-z0-9])/g, (_all, before, after, sign) => {
    if (sign === undefined) return `${before ?? ""}\\x2d${after ?? ""}`;
    return sign > "~" ? sign : `\\x${sign.charCodeAt(0).toString(16).padStart(2, "0")}`;
  });
  return [source, escaped].find((pattern) => {
    try {
      return Boolean(new RegExp(pattern, "u"));
    } catch {
      return false;
    }
  });
}

function orNull(schema: JsonObject): JsonObject {
  const { description, ...rest } = schema;
  if (["$ref", "allOf", "anyOf", "oneOf", "const"].some((key) => key in schema))
    return { ...(description !== undefined && { description }), anyOf: [rest, { type: "null" }] };
  return {
    ...schema,
    ...(schema.type !== undefined && { type: [...new Set([schema.type, "null"].flat())] }),
    ...(Array.isArray(schema.enum) && { enum: [...new Set([...schema.enum, null])] }),
  };
}

/** An integer that may be too long for a number may then be given as text. */
export function withLongIntegers(schema: JsonObject): JsonObject {
  const types = [schema.type ?? []].flat();
  const isBounded = (...keys: string[]): boolean =>
    keys.some((key) => Math.abs(Number(schema[key])) <= Number.MAX_SAFE_INTEGER);
  const isShort = /int(8|16|32)$/.test(String(schema.format)) || isBounded("maximum", "exclusiveMaximum");
  if (!types.includes("integer") || types.includes("string") || isShort || "enum" in schema) return schema;
  const sign = isBounded("minimum", "exclusiveMinimum") ? "" : "-?";
  return { ...schema, type: [...types, "string"], pattern: `^${sign}${LONG_DIGITS}` };
}

export function isLongInteger({ pattern }: JsonObject): boolean {
  return typeof pattern === "string" && pattern.endsWith(LONG_DIGITS);
}
