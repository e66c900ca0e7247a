/** A form's value: what it starts as, what is wrong with it, and what is sent. */
import { losesDigits, readJson } from "../../../workflows/contract/exact-numbers.ts";
import { isObject, type Json, type JsonObject, own } from "../../../workflows/contract/json.ts";
import { t } from "../language/language.ts";
import { fieldOf, isRequired, itemOf, keysOf, kindOf, listIn, objectIn } from "../parts/json-schema.ts";

export type Answer = Json | undefined;
/** By the path of the field, as `lines/0/amount`. */
export type Problems = Map<string, string>;

export function childPath(path: string, key: string | number): string {
  return `${path}/${encodeURIComponent(key)}`;
}

function mapFields(schema: JsonObject, map: (field: JsonObject, key: string) => Answer): JsonObject {
  const fields = keysOf(schema).map((key) => [key, map(fieldOf(schema, key), key)]);
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** `given` where it has a value, else the schema's defaults. What the form has no field for is left to the server. */
export function initialAnswer(schema: JsonObject, given?: Json): Answer {
  const value = given ?? schema.default ?? undefined;
  if (kindOf(schema) !== "group") return value;
  return mapFields(schema, (field, key) => initialAnswer(field, own(objectIn(value), key)));
}

/** A number as people type one: with thousands apart, or in full-width digits. Anything else stays text. */
export function numberFrom(typed: string): Answer {
  const text = typed.normalize("NFKC").trim();
  if (text === "") return undefined;
  const plain = /^[+-]?[1-9]\d{0,2}([, ]\d{3})+(\.\d*)?$/.test(text) ? text.replace(/[, ]/g, "") : text;
  if (losesDigits(plain)) return typed;
  return /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?$/i.test(plain) ? Number(plain) : typed;
}

/** For a field of no stated type: JSON if it reads as JSON, else the text itself. */
export function anythingFrom(typed: string): Answer {
  try {
    return readJson(typed);
  } catch {
    return typed === "" ? undefined : typed;
  }
}

/** How an object, or a list of objects or texts, begins. Prose such as "[draft] Terms" does not. */
const OPENS_AS_JSON = /^\s*(\[\s*["“]|[\s[]*\{\s*(["'“]|[\p{L}\p{N}_]+\s*[:：]))/u;

/** Mistyped JSON would otherwise be sent as text, and only a later step would notice. */
function isMistypedJson(value: Json): boolean {
  return typeof value === "string" && OPENS_AS_JSON.test(value) && anythingFrom(value) === value;
}

/**
 * What is sent. An optional field that is empty is left out, unless it came filled in: then it is null, or the
 * server would put its default back. A required box that is not ticked is false.
 */
export function finalAnswer(schema: JsonObject, value: Answer, required: boolean, initial?: Answer): Answer {
  const kind = kindOf(schema);
  if (kind === "group") {
    const fields = (isNeeded: boolean): JsonObject =>
      mapFields(schema, (field, key) =>
        finalAnswer(field, own(objectIn(value), key), isNeeded && isRequired(schema, key), own(objectIn(initial), key)),
      );
    if (required || Object.values(fields(false)).some((field) => field !== null)) return fields(true);
    return Object.keys(fields(false)).length > 0 ? null : undefined;
  }
  if (kind === "list" || kind === "several") {
    const fresh = initialAnswer(itemOf(schema));
    const items = listIn(value).map((item) => finalAnswer(itemOf(schema), item ?? undefined, true, fresh) ?? null);
    return required || items.length > 0 || listIn(initial).length > 0 ? items : undefined;
  }
  if (kind === "yesNo") return value ?? (required ? false : undefined);
  if (value === undefined || value === "") return !required && (initial ?? "") !== "" ? null : undefined;
  return value;
}

function limit(schema: JsonObject, keyword: string): number | undefined {
  const value = schema[keyword];
  return typeof value === "number" ? value : undefined;
}

/** A repeated group can take a browser for ever. Such a pattern is left to the server, which cannot be stalled. */
function mayMatch(pattern: string, text: string): boolean {
  return /\)[*+{]|\\[1-9k]/.test(pattern) || new RegExp(pattern, "u").test(text);
}

function problemOf(schema: JsonObject, value: Json): string | undefined {
  const kind = kindOf(schema);
  if (kind === "yesNo") return schema.const === true && !value ? t("Tick this to go on.") : undefined;
  if (kind === "anything" && isMistypedJson(value))
    return t("This is not valid JSON. Check its brackets, quotes and commas.");
  if (kind === "number") {
    if (typeof value === "string" && losesDigits(value)) return t("This number has too many digits.");
    if (typeof value !== "number") return t("Enter a number, such as 1250.5.");
    if (schema.type === "integer" && !Number.isInteger(value)) return t("Enter a whole number.");
    const bounds = [
      ["minimum", (n: number) => value < n, "Enter {n} or more."],
      ["maximum", (n: number) => value > n, "Enter {n} or less."],
      ["exclusiveMinimum", (n: number) => value <= n, "Enter more than {n}."],
      ["exclusiveMaximum", (n: number) => value >= n, "Enter less than {n}."],
    ] as const;
    for (const [keyword, breaks, phrase] of bounds) {
      const n = limit(schema, keyword);
      if (n !== undefined && breaks(n)) return t(phrase, { n });
    }
  }
  if (typeof value === "string" && kind === "text") {
    const [least = 0, most = Number.POSITIVE_INFINITY] = [limit(schema, "minLength"), limit(schema, "maxLength")];
    if ([...value].length < least) return t("Write at least {n} characters.", { n: least });
    if ([...value].length > most) return t("Write at most {n} characters.", { n: most });
    if (schema.format === "email" && !/^[^@\s]+@[^@\s]+\.[^@\s]+$/.test(value)) return t("Enter an email address.");
    if (typeof schema.pattern === "string" && !mayMatch(schema.pattern, value))
      return t("This does not have the expected form.");
  }
  if (Array.isArray(value)) {
    const [least = 0, most = Number.POSITIVE_INFINITY] = [limit(schema, "minItems"), limit(schema, "maxItems")];
    if (value.length < least) return t("Give at least {n}.", { n: least });
    if (value.length > most) return t("Give at most {n}.", { n: most });
  }
  return schema.type === "object" && !isObject(value) ? t("Enter a JSON object.") : undefined;
}

/** Of a final answer. Ajv would find more, but it compiles to code, which the Content-Security-Policy forbids. */
export function problemsOf(schema: JsonObject, value: Answer, required: boolean, path = ""): Problems {
  if (value === undefined || (value === null && !required))
    return new Map(required ? [[path, t("This is required.")]] : []);
  const problem = problemOf(schema, value);
  if (problem) return new Map([[path, problem]]);
  const kind = kindOf(schema);
  const inner =
    kind === "list"
      ? listIn(value).map((item, at) => problemsOf(itemOf(schema), item ?? undefined, true, childPath(path, at)))
      : (kind === "group" ? keysOf(schema) : []).map((key) =>
          problemsOf(fieldOf(schema, key), own(objectIn(value), key), isRequired(schema, key), childPath(path, key)),
        );
  return new Map(inner.flatMap((found) => [...found]));
}
