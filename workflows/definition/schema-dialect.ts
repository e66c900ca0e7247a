/** The validator, with our own keywords in the place of those that it gets wrong or runs slowly. */
import { Ajv, type KeywordDefinition, str } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { Exact } from "../contract/decimal.ts";
import { canonicalJson, type Json, type JsonObject } from "../contract/json.ts";
import { asText } from "../contract/text.ts";
import { linearMatcher, type Matcher } from "./schema-pattern.ts";

/** `strict` refuses a schema with an unknown keyword. `filling` writes defaults into the value that it checks. */
export type Mode = "strict" | "plain" | "filling";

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

/** The library's own divides doubles, by which 19.99 is no multiple of 0.01. */
const MULTIPLE_OF: KeywordDefinition = {
  keyword: "multipleOf",
  type: "number",
  schemaType: "number",
  errors: false,
  error: { message: ({ schemaCode }) => str`must be a multiple of ${schemaCode}` },
  validate: (step: number, value: number) => new Exact(value).mod(step).isZero(),
};

function patternEngine(source: string, flags: string): Matcher {
  const native = new RegExp(source, flags);
  const matcher = linearMatcher(source) ?? native;
  // The validator tells patterns apart by their text.
  return Object.assign({ test: (text: string) => matcher.test(text) }, { toString: () => String(native) });
}

export function dialectOf(schema: JsonObject, mode: Mode): Ajv {
  const old = /draft-0[467]/.test(asText(schema.$schema ?? ""));
  const key = `${old} ${mode}`;
  let ajv = dialects.get(key);
  if (!ajv) {
    const options = {
      allErrors: true,
      strict: false,
      strictSchema: mode === "strict",
      useDefaults: mode === "filling",
      ownProperties: true,
      addUsedSchema: false,
      logger: false,
      code: { regExp: Object.assign(patternEngine, { code: "patternEngine" }) },
    } as const;
    ajv = old ? new Ajv(options) : new Ajv2020(options);
    formats.default(ajv);
    ajv.removeKeyword("uniqueItems").addKeyword(UNIQUE_ITEMS);
    ajv.removeKeyword("multipleOf").addKeyword(MULTIPLE_OF);
    // It follows a `$ref` to an anchor, but does not list the keyword.
    ajv.addKeyword("$anchor");
    dialects.set(key, ajv);
  }
  return ajv;
}
