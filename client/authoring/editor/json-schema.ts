/** The definition format as a JSON Schema, for editors. It knows shapes: the checker knows the rest. */
import { z } from "zod";
import {
  isObject,
  type Json,
  type JsonObject,
  jsonObjectSchema,
  mapValues,
  own,
} from "../../../workflows/contract/json.ts";
import {
  checks,
  deadline,
  decision,
  duration,
  edge,
  route,
  toolEntry,
  waitingTime,
  wording,
} from "../../../workflows/definition/common/keys.ts";
import { nodeSchemas, outlineSchema } from "../../../workflows/definition/schema.ts";
import { DURATION_PATTERN } from "../../../workflows/definition/time/duration.ts";
import { PATTERNS } from "../../../workflows/patterns/patterns.ts";
import { DESCRIPTIONS } from "./descriptions.ts";

/** Written once, and referred to. */
const SHARED = { route, edge, decision, duration, waitingTime, deadline, checks, toolEntry, wording };
const DURATION_OR_TEMPLATE = `${DURATION_PATTERN}|\\{\\{`;
const TIME_HINTS = new Map<unknown, JsonObject>([
  [duration, { pattern: DURATION_OR_TEMPLATE, examples: ["30s", "5m"] }],
  [waitingTime, { pattern: DURATION_OR_TEMPLATE, examples: ["2h", "3d", "1bd"] }],
  [deadline, { pattern: `${DURATION_OR_TEMPLATE}|^\\d{4}-`, examples: ["2h", "3d", "5bd", "4bh"] }],
]);
const TYPES = Object.keys(nodeSchemas);

function ref(...path: string[]): JsonObject {
  return { $ref: `#/definitions/${path.join("/")}` };
}

function propertiesOf(schema: Json | undefined): Record<string, JsonObject> {
  return isObject(schema) && isObject(schema.properties) ? (schema.properties as Record<string, JsonObject>) : {};
}

function fromZod(): Record<string, JsonObject> {
  const metadata = z.registry<{ id: string }>();
  const named = { ...SHARED, ...nodeSchemas, definition: outlineSchema };
  for (const [id, schema] of Object.entries(named)) metadata.add(schema, { id });
  const { definitions } = z.toJSONSchema(z.object(named), {
    // The latest that every editor reads.
    target: "draft-7",
    io: "input",
    unrepresentable: "any",
    metadata,
    override({ zodSchema, jsonSchema }) {
      const schema: unknown = zodSchema;
      if (schema === jsonObjectSchema) jsonSchema.type = "object";
      Object.assign(jsonSchema, TIME_HINTS.get(schema));
      if (schema instanceof z.ZodPipe && schema.out instanceof z.ZodEnum) jsonSchema.enum = schema.out.options;
      if (schema instanceof z.ZodPipe && schema.out instanceof z.ZodLiteral)
        jsonSchema.enum = [...schema.out.values].map(String);
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return JSON.parse(JSON.stringify(definitions));
}

/** `{ file }` is read in before zod sees a definition. */
function allowFiles(schema: JsonObject): void {
  const file = { type: "object", required: ["file"], properties: { file: { type: "string" } } };
  const properties = propertiesOf(schema);
  for (const key of ["system", "prompt"]) {
    const text = properties[key];
    if (text) properties[key] = { anyOf: [text, { ...structuredClone(file), additionalProperties: false }] };
  }
  const room = properties.rooms?.additionalProperties;
  if (isObject(room)) {
    const rule = { anyOf: [{ type: "string" }, { ...structuredClone(file), additionalProperties: false }] };
    propertiesOf(room).rules = { anyOf: [...rule.anyOf, { type: "array", items: structuredClone(rule) }] };
  }
  if (properties.rules?.type !== "array") return;
  const workbook = {
    ...file,
    properties: { ...file.properties, sheet: { type: "string" } },
    additionalProperties: false,
  };
  properties.rules = { anyOf: [properties.rules, workbook] };
}

function describe(schema: Json | undefined, holder: string): void {
  if (!isObject(schema)) return;
  for (const inner of [schema.anyOf ?? [], schema.items, schema.additionalProperties].flat()) describe(inner, holder);
  const properties = propertiesOf(schema);
  for (const [key, property] of Object.entries(properties)) {
    describe(property, key);
    const description = own(DESCRIPTIONS, `${holder}.${key}`) ?? own(DESCRIPTIONS, key);
    // In draft 7, whatever stands beside a `$ref` is ignored.
    if (description) properties[key] = { description, ...(property.$ref ? { allOf: [property] } : property) };
  }
}

/** By `if`, and not `oneOf`, so that an editor reports the faults of the one type that was meant. */
function anyNode(): JsonObject {
  return {
    type: "object",
    required: ["type"],
    properties: { type: { enum: TYPES } },
    allOf: TYPES.map((type) => ({
      if: { required: ["type"], properties: { type: { const: type } } },
      then: ref(type),
    })),
  };
}

/** The keys of `holders`, each of which may also be null. */
function changesTo(holders: string[], definitions: Record<string, JsonObject>): Record<string, JsonObject> {
  const keys = new Set(holders.flatMap((holder) => Object.keys(propertiesOf(definitions[holder]))));
  const entries = [...keys].map((key): [string, JsonObject] => {
    const having = holders.filter((holder) => key in propertiesOf(definitions[holder]));
    const description = propertiesOf(definitions[having[0] ?? ""])[key]?.description ?? "";
    return [key, { description, anyOf: [...having.map((holder) => ref(holder, "properties", key)), { type: "null" }] }];
  });
  return Object.fromEntries(entries);
}

/** A definition that extends a pattern holds changes to it, in which null removes a key. */
function patternSchemas(definitions: Record<string, JsonObject>): Record<string, JsonObject> {
  const whole = propertiesOf(definitions.definition);
  const entries = (key: string, schema: JsonObject): JsonObject => ({
    description: whole[key]?.description ?? "",
    type: ["object", "null"],
    ...schema,
  });
  const orNull = (schema: Json = true): JsonObject => ({ anyOf: [schema, { type: "null" }] });
  const context = mapValues(propertiesOf(whole.context), ({ description = "", ...rest }) => ({
    description,
    ...orNull(rest),
  }));
  return {
    patternNode: {
      type: ["object", "null"],
      properties: {
        ...changesTo(TYPES, definitions),
        type: ref("node", "properties", "type"),
        extends: { description: DESCRIPTIONS["patternNode.extends"] ?? "", type: "string" },
      },
      additionalProperties: false,
    },
    pattern: {
      type: "object",
      required: ["name"],
      properties: {
        ...changesTo(["definition"], definitions),
        vars: entries("vars", { additionalProperties: orNull(whole.vars?.additionalProperties) }),
        context: entries("context", { properties: context, additionalProperties: false }),
        nodes: entries("nodes", { additionalProperties: ref("patternNode") }),
      },
      additionalProperties: false,
    },
  };
}

export function definitionJsonSchema(): JsonObject {
  const definitions: Record<string, JsonObject> = { ...fromZod(), node: anyNode() };
  const top = propertiesOf(definitions.definition);
  top.$schema = { type: "string" };
  top.extends = { enum: Object.keys(PATTERNS) };
  top.nodes = { ...top.nodes, minProperties: 1, additionalProperties: ref("node") };
  for (const [name, schema] of Object.entries(definitions)) {
    allowFiles(schema);
    describe(schema, name);
  }
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "Stepwell process definition",
    type: "object",
    if: { required: ["extends"] },
    then: ref("pattern"),
    else: ref("definition"),
    definitions: { ...definitions, ...patternSchemas(definitions) },
  };
}
