/** Reading a JSON Schema for what a form needs of it. The server has the last word on whether a value fits. */
import { isObject, type Json, type JsonObject, own, valueAt } from "../../../workflows/contract/json.ts";
import { labelOf } from "../language/names.ts";

export type Kind = "group" | "list" | "several" | "choice" | "yesNo" | "number" | "text" | "file" | "anything";
export type Choice = { value: Json; title?: string | undefined };

export function objectIn(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {};
}

export function listIn(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/**
 * The schema with each local `$ref` put in place, `allOf` merged and "or null" dropped. Where a schema holds itself,
 * the inner one takes anything.
 */
export function simplified(schema: JsonObject, root: JsonObject = schema, within: string[] = ["#"]): JsonObject {
  const { $ref, allOf, properties, items, ...rest } = schema;
  const inner = (one: Json | undefined, refs = within): JsonObject => simplified(objectIn(one), root, refs);
  const parts = listIn(allOf).map((one) => inner(one));
  if (typeof $ref === "string" && !within.includes($ref))
    parts.push(inner(valueAt(root, $ref.split("/").slice(1)), [...within, $ref]));
  const [only, another] = listIn(rest.anyOf ?? rest.oneOf).filter((one) => objectIn(one).type !== "null");
  if (only && !another && objectIn(only).const === undefined) parts.push(inner(only));
  if (Array.isArray(rest.type)) {
    const types = rest.type.filter((type) => type !== "null");
    rest.type = types.length === 1 ? (types[0] ?? null) : null;
  }
  const fields = Object.entries(objectIn(properties)).map(([key, field]) => [key, inner(field)]);
  parts.push({ ...rest, properties: Object.fromEntries(fields), ...(isObject(items) && { items: inner(items) }) });
  return {
    ...Object.assign({}, ...parts),
    properties: Object.fromEntries(parts.flatMap((part) => Object.entries(objectIn(part.properties)))),
    required: parts.flatMap((part) => listIn(part.required)),
  };
}

export function fieldOf(schema: JsonObject, key: string): JsonObject {
  return objectIn(own(objectIn(schema.properties), key));
}

export function itemOf(schema: JsonObject): JsonObject {
  return objectIn(schema.items);
}

/** Those that it describes, then any that it only requires. */
export function keysOf(schema: JsonObject): string[] {
  return [...new Set([...Object.keys(objectIn(schema.properties)), ...listIn(schema.required).map(String)])];
}

export function isRequired(schema: JsonObject, key: string): boolean {
  return listIn(schema.required).includes(key);
}

export function titleOf(schema: JsonObject, key: string): string {
  return typeof schema.title === "string" ? schema.title : labelOf(key);
}

export function choicesOf(schema: JsonObject): Choice[] | undefined {
  if (schema.const !== undefined) return [{ value: schema.const }];
  if (Array.isArray(schema.enum)) return schema.enum.filter((value) => value !== null).map((value) => ({ value }));
  const options = listIn(schema.oneOf ?? schema.anyOf).map(objectIn);
  if (options.length === 0 || options.some((option) => option.const === undefined)) return undefined;
  return options.map(({ const: value = null, title }) => ({ value, title: title ? String(title) : undefined }));
}

export function kindOf(schema: JsonObject): Kind {
  if (keysOf(schema).includes("$file")) return "file";
  if (schema.type === "boolean") return "yesNo";
  if (choicesOf(schema)) return "choice";
  if (schema.type === "array") return choicesOf(itemOf(schema)) ? "several" : "list";
  if (schema.type === "number" || schema.type === "integer") return "number";
  if (schema.type === "string") return "text";
  return keysOf(schema).length > 0 ? "group" : "anything";
}

/** `{}` is how a decision says that it has no form. */
export function asksNothing(schema: JsonObject): boolean {
  return kindOf(schema) === "anything" && (schema.type === undefined || schema.type === "object");
}
