/** What the checker knows of a value before anything runs. */
import { isObject, type Json, type JsonObject, own } from "../../contract/json.ts";
import { likelySpelling, suggest } from "../../contract/text.ts";
import type { Kind } from "../expressions/functions/function.ts";

/** Whatever is left out is unknown. */
export interface Shape {
  kind?: Kind | undefined;
  schema?: JsonObject | undefined;
  /** How the author reaches it, such as `input.lines[]`. */
  name?: string;
  /** For a root of the scope that no schema describes. */
  field?(key: string): Shape;
}

export const COUNT: JsonObject = { type: "integer", minimum: 0 };

const KINDS: Record<string, Kind> = {
  string: "text",
  number: "number",
  integer: "number",
  boolean: "boolean",
  array: "list",
  object: "map",
};
/** With one of these, a schema may have fields that its `properties` do not list. */
const WIDENING = ["patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if", "dependentSchemas"];

export function shapeOf(schema: Json | undefined, name: string): Shape {
  if (!isObject(schema)) return { name };
  const types = [schema.type ?? []].flat().filter((type) => type !== "null");
  const kinds = new Set(types.map((type) => own(KINDS, String(type))));
  return { kind: kinds.size === 1 ? [...kinds][0] : undefined, schema, name };
}

export function fieldOf({ field, schema, name }: Shape, key: string): Shape {
  if (field) return field(key);
  return shapeOf(isObject(schema?.properties) ? own(schema.properties, key) : undefined, `${name}.${key}`);
}

export function itemOf({ schema, name }: Shape): Shape {
  return shapeOf(schema?.prefixItems ? undefined : schema?.items, `${name}[]`);
}

/**
 * A schema allows fields that it does not list, so only one that it forbids, or a slip of one letter or two, is a
 * fault.
 */
export function misspelt({ schema, name }: Shape, field: string): string | undefined {
  if (!schema || !isObject(schema.properties) || Object.hasOwn(schema.properties, field)) return undefined;
  if (WIDENING.some((keyword) => keyword in schema)) return undefined;
  if (Array.isArray(schema.required) && schema.required.includes(field)) return undefined;
  const fields = Object.keys(schema.properties);
  const isSlip = schema.additionalProperties === undefined && field.length > 4 && likelySpelling(field, fields);
  if (schema.additionalProperties !== false && !isSlip) return undefined;
  return `reads ${name}.${field}, which its schema does not have.${suggest(field, fields)}`;
}
