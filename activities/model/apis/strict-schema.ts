import { isObject, type Json, type JsonObject } from "../../../workflows/contract/json.ts";

/** A list of what is known to pass: one keyword that strict mode lacks gets the whole request refused. */
const KEYWORDS = new Set(
  `type title description enum const properties required additionalProperties items anyOf $ref $defs definitions $schema
   pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems`.split(/\s+/),
);
const FORMATS = new Set<Json>("date-time time date duration email hostname ipv4 ipv6 uuid".split(" "));
const MAX_LEVELS = 10;

/** Whether a provider's strict mode takes the schema as it is. Rewriting one would change what its author accepts. */
export function isStrictSchema(schema: JsonObject): boolean {
  return schema.type === "object" && !schema.anyOf && qualifies(schema, 1);
}

function qualifies(schema: Json | undefined, level: number): boolean {
  if (!isObject(schema) || level > MAX_LEVELS || !Object.keys(schema).every((key) => KEYWORDS.has(key))) return false;
  if (schema.$ref !== undefined) return Object.keys(schema).length === 1;
  const { type, properties, required, items, anyOf, format } = schema;
  const types = [type].flat();
  if (type === undefined && !Array.isArray(anyOf)) return false;
  if (format !== undefined && !FORMATS.has(format)) return false;
  if (types.includes("array") && items === undefined) return false;
  if (types.includes("object")) {
    if (schema.additionalProperties !== false || !isObject(properties)) return false;
    if (!Object.keys(properties).every((key) => Array.isArray(required) && required.includes(key))) return false;
  }
  const children = [
    ...[properties, schema.$defs, schema.definitions].flatMap((named) => (isObject(named) ? Object.values(named) : [])),
    ...(Array.isArray(anyOf) ? anyOf : []),
    ...(items === undefined ? [] : [items]),
  ];
  return children.every((child) => qualifies(child, level + 1));
}
