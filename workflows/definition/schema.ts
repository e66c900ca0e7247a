/** The schemas of a definition and its nodes, built. The workflow imports only the types of this file. */

import { z } from "zod";
import { budgetSchema } from "../contract/budget.ts";
import { type JsonObject, jsonObjectSchema, jsonSchema, mapValues } from "../contract/json.ts";
import { MOST_INDEX_FIELDS } from "../contract/listing.ts";
import { handlerSchema } from "./common/handler-schema.ts";
import * as keys from "./common/keys.ts";
import { FORMATS } from "./nodes/formats.ts";
import { timeZoneSchema } from "./time/calendar-schema.ts";

export type { Edge, Route } from "./common/keys.ts";

const { count, name, route, strings } = keys;

export type NodeType = keyof typeof FORMATS;

export const nodeSchemas = mapValues(FORMATS, (format) => format.schema(keys)) as {
  [Type in NodeType]: ReturnType<(typeof FORMATS)[Type]["schema"]>;
};

export type NodeOf<Type extends NodeType> = z.infer<(typeof nodeSchemas)[Type]>;
export type Node = NodeOf<NodeType>;

const variable = z.strictObject({
  initial: jsonSchema.optional(),
  merge: z.enum(["append", "sum", "max", "min", "first"]).optional(),
});
export type MergeRule = NonNullable<z.infer<typeof variable>["merge"]>;

const seat = z
  .string()
  .min(1)
  .refine((text) => !text.includes("{{"), "must be a user id, role:NAME or anyone, and no expression");
const seats = z.union([seat, z.array(seat)], "must be a user id, role:NAME or anyone, or a list of those").optional();

/** A definition with its nodes left unread: each is parsed by its own type's schema, for errors that say more. */
export const outlineSchema = z.strictObject({
  name,
  description: z.string().optional(),
  key: z.string().regex(/\{\{/, 'must be a template such as "{{ input.claimNo }}"').optional(),
  title: z.string().min(1).optional(),
  index: z
    .record(name, z.string())
    .refine((all) => Object.keys(all).length <= MOST_INDEX_FIELDS, `may have ${MOST_INDEX_FIELDS} fields at most`)
    .optional(),
  system: z.string().optional(),
  input: jsonObjectSchema.optional(),
  vars: z.record(name, variable).optional(),
  start: z.string().optional(),
  timeZone: timeZoneSchema.optional(),
  calendar: z.string().min(1).optional(),
  on: z
    .record(
      z
        .string()
        .min(1)
        .max(200)
        .refine((text) => !(text in Object.prototype), "is a reserved name"),
      handlerSchema,
    )
    .optional(),
  onError: route.optional(),
  access: z.strictObject({ start: seats, view: seats, inspect: seats }).optional(),
  selfApproval: keys.selfApproval,
  /** Whether a failure or a cancellation compensates the instance's writes. */
  compensate: z.boolean().optional(),
  context: z
    .strictObject({
      maxTokens: count.optional(),
      historyTokens: count.min(200).optional(),
      /** The model that writes summaries, or false for none. */
      summarize: z.union([z.string().min(1), z.boolean()], "must be the name of a model, or false").optional(),
    })
    .optional(),
  budget: budgetSchema.optional(),
  scopes: strings.optional(),
  nodes: z.record(name, jsonSchema).refine((all) => Object.keys(all).length > 0, "must hold a node"),
});

/** A definition that has been checked, with any `{ file }` read in. */
export type Definition = Omit<z.infer<typeof outlineSchema>, "nodes"> & { nodes: Record<string, Node> };

/** A table's rules, as a file that is read when the definition is deployed. */
export const rulesFile = z.strictObject({ file: z.string().min(1), sheet: z.string().min(1).optional() });

type Text = string | { file: string };
type Authored<T> = T extends unknown ? { [Key in keyof T]: AuthoredValue<Key, T[Key]> } : never;
type AuthoredValue<Key, Value> = Key extends "prompt" | "system"
  ? Text
  : Key extends "rules"
    ? Value | z.input<typeof rulesFile>
    : Value;

/** A definition as its author writes it. */
export type DefinitionSource = WholeSource | PatternSource;

/** A built-in pattern, with the author's own keys laid over it. */
type PatternSource = Partial<Omit<WholeSource, "nodes">> & {
  name: string;
  extends: string;
  nodes?: Record<string, JsonObject | null>;
};

export type WholeSource = Authored<Omit<z.input<typeof outlineSchema>, "nodes">> & {
  nodes: Record<string, Authored<z.input<(typeof nodeSchemas)[NodeType]>>>;
};
