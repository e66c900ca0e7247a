import { transformJSONSchema } from "@anthropic-ai/sdk/lib/transform-json-schema";
import { isObject, type Json, type JsonObject } from "../../../workflows/contract/json.ts";
import { listAt } from "./fields.ts";

/**
 * The schema in the form that Anthropic takes: every object closed, and bounds moved into descriptions. The answer is
 * still checked against the original. Gives nothing where closing would shut out answers that the author wants.
 */
export function closedSchema(schema: JsonObject): JsonObject | undefined {
  if (schema.type !== "object" || !canClose(schema)) return undefined;
  try {
    return transformJSONSchema(schema);
  } catch {
    // It throws on a part with no type.
    return undefined;
  }
}

function canClose(schema: Json): boolean {
  if (!isObject(schema) || schema.allOf || schema.patternProperties || schema.definitions) return false;
  const { properties, additionalProperties, items, $defs } = schema;
  const variants = [...listAt(schema, "anyOf"), ...listAt(schema, "oneOf")];
  if ([schema.type].flat().includes("object")) {
    if (!isObject(properties) || additionalProperties || variants.length > 0) return false;
    if (listAt(schema, "required").some((key) => !Object.hasOwn(properties, String(key)))) return false;
  }
  const named = [properties, $defs].flatMap((group) => (isObject(group) ? Object.values(group) : []));
  return [...named, ...variants, ...(items === undefined ? [] : [items])].every(canClose);
}
