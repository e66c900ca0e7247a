import { isObject, type Json, type JsonObject, mapValues } from "../../../workflows/contract/json.ts";
import { schemaCompiles } from "../../../workflows/definition/json-schema.ts";

/** If the validator refuses even the converted schema, as for a `$ref` that leads nowhere, only names are checked. */
export function checkableArguments(schema: JsonObject): JsonObject {
  if (schemaCompiles(schema)) return schema;
  const outline = (part: Json): JsonObject =>
    Object.fromEntries(
      Object.entries(isObject(part) ? part : {}).filter(([key]) => key === "type" || key === "description"),
    );
  return {
    type: "object",
    properties: mapValues(isObject(schema.properties) ? schema.properties : {}, outline),
    required: schema.required ?? [],
    additionalProperties: schema.additionalProperties !== false,
  };
}
