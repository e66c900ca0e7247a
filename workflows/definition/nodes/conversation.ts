/** The `conversation` node's part of the definition format. */
import { z } from "zod";
import { isObject, type JsonObject, jsonObjectSchema, mapValues } from "../../contract/json.ts";
import { checks, count, name, retry, route, strings, timeout, toolEntry, withOutput } from "../common/keys.ts";
import { modelParamsSchema } from "../common/model-params.ts";

export const LANGUAGES = ["en", "zh"] as const;
export type Language = (typeof LANGUAGES)[number];

/** The intent of a message that no room is for. */
export const NO_ROOM = "none";
/** A reply travels inline, so this bounds `topic.maxChars` too. */
export const REPLY_CHARS = 16_000;

export const wordingSchema = z.union(
  [z.string().min(1), z.strictObject({ en: z.string().min(1).optional(), zh: z.string().min(1).optional() })],
  "must be text, or { en, zh }",
);
export type Wording = z.infer<typeof wordingSchema>;

/** What the engine says by itself, each with the names that its template can read besides the usual ones. */
export const REPLY_NAMES = {
  ask: ["field", "fields"],
  invalid: ["field", "problem", "fields"],
  confirm: ["summary", "fields"],
  change: ["summary", "fields"],
  done: ["summary", "fields"],
  idle: ["summary", "fields"],
  dropped: [],
  consent: ["tool", "args"],
  unclear: ["purposes"],
  tooLong: [],
  fallback: [],
} as const satisfies Record<string, string[]>;
export type ReplyName = keyof typeof REPLY_NAMES;

const replies = z.strictObject(
  mapValues(REPLY_NAMES, () => wordingSchema.optional()) as Record<ReplyName, z.ZodOptional<typeof wordingSchema>>,
);

const bounds = z.strictObject({
  about: z.string().min(1).optional(),
  format: z.string().min(1).optional(),
  avoid: strings.optional(),
  minLines: count.optional(),
  maxLines: count.optional(),
  maxChars: count.max(REPLY_CHARS).optional(),
});
export type Bounds = z.infer<typeof bounds>;

/** On the node they hold for every room that does not have its own. */
const modelKeys = {
  model: z.string().optional(),
  params: modelParamsSchema.optional(),
  minConfidence: z.number().min(0).max(1).optional(),
  maxTokens: count.optional(),
  maxTurns: count.optional(),
  maxToolErrors: z.int().min(0).optional(),
  replies: replies.optional(),
};

const room = z.strictObject({
  purpose: z.string().min(1).max(300),
  label: wordingSchema.optional(),
  rules: z.union([z.string(), strings], "must be text, or a list of rules").optional(),
  fields: jsonObjectSchema.optional(),
  topic: z.union([z.string().min(1), bounds], "must be text, or { about, format, avoid, maxLines, ... }").optional(),
  check: checks.optional(),
  confirm: z.boolean().optional(),
  tools: z.array(toolEntry).optional(),
  learnCorrections: z.literal([true, false, "shared"], 'must be true, false or "shared"').optional(),
  ...modelKeys,
  next: route.optional(),
});
export type Room = z.infer<typeof room>;

export const conversationSchema = z.strictObject({
  type: z.literal("conversation"),
  ...withOutput,
  rooms: z.record(name, room),
  shared: strings.optional(),
  say: wordingSchema.optional(),
  language: z.enum(LANGUAGES).optional(),
  message: name.optional(),
  ...modelKeys,
  retry,
  timeout,
  onTimeout: route.optional(),
});
export type Conversation = z.infer<typeof conversationSchema>;

/** A room's fields, in the declared order. */
export function propertiesOf({ fields }: Room): Record<string, JsonObject> {
  return mapValues(isObject(fields?.properties) ? fields.properties : {}, (one) => (isObject(one) ? one : {}));
}

export function boundsOf({ topic }: Room): Bounds | undefined {
  return typeof topic === "string" ? { about: topic } : topic;
}

/** An entry of `shared` is the name of a room's field, or else a path into the process, such as `input.customer`. */
export function sharedOf({ shared = [], rooms }: Conversation): { fields: string[]; paths: string[] } {
  const isField = (entry: string): boolean =>
    Object.values(rooms).some((one) => Object.hasOwn(propertiesOf(one), entry));
  return { fields: shared.filter(isField), paths: shared.filter((entry) => !isField(entry)) };
}
