/** Writes arguments as text. Whatever a value holds, it stays one value in its own place. */
import type { Serialization } from "../../../infra/config/openapi-arguments.ts";
import { isObject, type Json, type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";
import { isLongInteger } from "../../../workflows/definition/foreign-schema.ts";

const DELIMITERS: Record<string, string> = { spaceDelimited: "%20", pipeDelimited: "%7C" };

export function encoded(value: Json): string {
  return encodeURIComponent(asText(value).toWellFormed());
}

/** For a query, a form or a cookie. The names are not encoded yet, and the values are. */
export function pairsOf(name: string, value: Json, { style, explode }: Serialization): [string, string][] {
  if (value === null) return [];
  if (typeof value !== "object" || style === "json") return [[name, encoded(value)]];
  if (style === "deepObject")
    return Object.entries(value).flatMap(([key, part]) =>
      pairsOf(`${name}[${key.replace(/[[\]]/g, encodeURIComponent)}]`, part, { style, explode }),
    );
  const items = Array.isArray(value) ? value : Object.entries(value).flat();
  if (!explode) return items.length > 0 ? [[name, items.map(encoded).join(DELIMITERS[style] ?? ",")]] : [];
  if (Array.isArray(value)) return value.map((item) => [name, encoded(item)]);
  return Object.entries(value).flatMap(([key, part]) => pairsOf(key, part, { style: "json", explode }));
}

export function queryOf(pairs: [string, string][], separator = "&"): string {
  return pairs.map(([name, value]) => `${encoded(name)}=${value}`).join(separator);
}

/** For a path or a header. */
export function joined(name: string, value: Json, how: Serialization, write: (value: Json) => string): string {
  const { style, explode } = how;
  if (style === "json") return write(value);
  if (style === "matrix") return `;${queryOf(pairsOf(name, value, how), ";")}`;
  const items = isObject(value)
    ? Object.entries(value).map((entry) => entry.map(write).join(explode ? "=" : ","))
    : (Array.isArray(value) ? value : [value]).map(write);
  return style === "label" ? `.${items.join(explode ? "." : ",")}` : items.join(",");
}

/** JSON in which a long id, which is text to us, is a number again where the schema has an integer. */
export function jsonOf(value: Json, schemas: (Json | undefined)[], root: JsonObject): string {
  const shapes = shapesOf(schemas, root);
  if (typeof value === "string" && /^-?[1-9]\d{15,19}$/.test(value) && shapes.some(isLongInteger)) {
    const takesText = shapes.some((shape) => !isLongInteger(shape) && [shape.type].flat().includes("string"));
    if (!takesText) return value;
  }
  if (Array.isArray(value)) {
    const schemasAt = (at: number) => shapes.map((one) => valueAt(one, ["prefixItems", String(at)]) ?? one.items);
    return `[${value.map((item, at) => jsonOf(item, schemasAt(at), root)).join(",")}]`;
  }
  if (!isObject(value)) return JSON.stringify(value);
  const fields = Object.entries(value).map(([key, part]) => {
    const inner = shapes.map((one) => valueAt(one, ["properties", key]) ?? one.additionalProperties);
    return `${JSON.stringify(key)}:${jsonOf(part, inner, root)}`;
  });
  return `{${fields.join(",")}}`;
}

/** The schemas, and all that they refer to or combine. */
function shapesOf(schemas: (Json | undefined)[], root: JsonObject): JsonObject[] {
  const shapes = new Set(schemas.filter(isObject));
  for (const { $ref, allOf, anyOf, oneOf } of shapes) {
    const target = typeof $ref === "string" ? valueAt(root, $ref.split("/").slice(1)) : undefined;
    for (const part of [target, allOf, anyOf, oneOf].flat()) if (isObject(part)) shapes.add(part);
  }
  return [...shapes];
}
