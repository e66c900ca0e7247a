/** The keys and values that several node types share. Each type's schema is given this module as its argument. */

import { z } from "zod";
import { jsonObjectSchema, jsonSchema } from "../../contract/json.ts";
import { INJECTED_FROM, VISIBILITIES } from "../../contract/knowledge.ts";
import { DEADLINE_FORMS } from "../time/deadline.ts";
import { DURATION_FORM, isWaitingTime, parseDuration } from "../time/duration.ts";
import { parseInstant } from "../time/instant.ts";
import { isBlank } from "./blank.ts";
import { modelParamsSchema } from "./model-params.ts";

/** A name that starts with a digit would be reordered as an object key, and the order of names has meaning. */
export const name = z
  .string()
  .regex(/^[\p{L}_][\p{L}\p{M}\p{N}_-]{0,63}$/u, "must start with a letter and hold at most 64 letters, digits, _ or -")
  .refine((text) => !(text in Object.prototype), "is a reserved name");

/** A blank is left to the checker, which can then still look at the structure around it. */
function timeKey(form: string, fits: (text: string) => unknown): z.ZodString {
  const message = `must be ${form}, or an expression inside {{ }}`;
  return z.string(message).refine((text) => text.includes("{{") || isBlank(text) || fits(text), message);
}
/** How long one call may take. */
export const duration = timeKey(DURATION_FORM, parseDuration);
/** How long to wait, which may be in business time. */
export const waitingTime = timeKey(DEADLINE_FORMS.for, isWaitingTime);
/** The same, or when to stop waiting. */
export const deadline = timeKey(DEADLINE_FORMS.by, (text) => isWaitingTime(text) || parseInstant(text) !== undefined);
export const condition = z.union([z.string().min(1), z.boolean().transform(String)], "must be an expression");
export const count = z.int().min(1);
export const strings = z.array(z.string().min(1));
const person = z.union([z.string().min(1), z.int().transform(String)]);
export const people = z.union([person, z.array(person)], "must be a user id, role:NAME or anyone, or a list of those");

const edgeKeys = {
  when: condition.optional(),
  to: z.string().optional(),
  back: z.string().optional(),
  then: z.enum(["redo", "return"]).optional(),
  max: count.optional(),
  else: z.string().optional(),
};
export const edge = z.strictObject(edgeKeys);
const edges = z.array(z.union([z.string(), edge], "must be a node id, { to } or { back }")).min(1);
const ROUTE_FORM = "must be a node id, { to }, { back }, or a list of those";
export const route = z.union([z.string(), edge, edges], ROUTE_FORM);
export type Route = z.infer<typeof route>;
export type Edge = z.infer<typeof edge>;
export const decision = z.union(
  [z.string(), z.strictObject({ ...edgeKeys, form: jsonObjectSchema.optional() }), edges],
  ROUTE_FORM,
);

const lesson = z.strictObject({
  key: z.string().min(1),
  value: jsonSchema,
  scope: z
    .string()
    .refine((scope) => scope !== "global", "cannot be global: an entry gets there when a person promotes it")
    .pipe(z.enum(["process", "activity"]))
    .optional(),
  visibility: z.enum(VISIBILITIES).optional(),
  when: condition.optional(),
});
const knowledge = z.strictObject({
  keys: z.union([z.string(), strings], "must be a key or a list of keys").optional(),
  query: z.string().min(1).optional(),
  limit: z.int().min(0).max(100).optional(),
  minConfidence: z.number().min(INJECTED_FROM).max(1).optional(),
  /** `public` keeps private entries out. */
  visibility: z.enum(VISIBILITIES).optional(),
});

export const everyNode = {
  learn: z
    .union([z.string().pipe(z.literal("auto")), z.array(lesson).max(20)], "must be auto, or a list of { key, value }")
    .optional(),
  knowledge: knowledge.optional(),
  title: z.string().max(200).optional(),
  set: z.record(name, jsonSchema).optional(),
  maxVisits: count.optional(),
  onError: route.optional(),
};
export const withOutput = { ...everyNode, preserve: strings.optional(), compress: strings.optional() };
/** Lets whoever started the instance settle the node's tasks through a role, as an admin, or after a reassignment. */
export const selfApproval = z.enum(["allow", "refuse"]).optional();
export const timeout = deadline.optional();
export const callTimeout = duration.optional();
export const retry = z.strictObject({ attempts: count.max(1000) }).optional();
export const modelParams = modelParamsSchema.optional();

/** Text that is said to a person, in one language or in several. */
export const wording = z.union(
  [z.string().min(1), z.strictObject({ en: z.string().min(1).optional(), zh: z.string().min(1).optional() })],
  "must be text, or { en, zh }",
);

export const toolEntry = z.union(
  [
    z.string().min(1),
    z.strictObject({
      name: z.string().min(1),
      bind: jsonObjectSchema.optional(),
      when: condition.optional(),
      confirm: z.union([z.boolean(), z.string().pipe(z.literal("user"))], "must be true, false or user").optional(),
      load: z.enum(["always", "onRequest"]).optional(),
    }),
  ],
  "must be the name of a tool, a pack or a process, or { name, bind, when, confirm, load }",
);
export type ToolEntry = Exclude<z.infer<typeof toolEntry>, string>;

const CHECK_FORM = "must be an expression or { that, message }, or a list of those";
const check = z.union(
  [z.string().min(1), z.strictObject({ that: z.string().min(1), message: z.string().optional() })],
  CHECK_FORM,
);

export const checks = z.union([check, z.array(check)], CHECK_FORM);
export type Checks = z.infer<typeof checks>;

export const fanOut = {
  forEach: z
    .union([z.string().min(1), z.array(jsonSchema)], "must be a list, or an expression that gives one")
    .optional(),
  concurrency: count.max(200).optional(),
  batch: z
    .union(
      [count, z.strictObject({ tokens: count }), z.string().pipe(z.literal("window"))],
      "must be a number of items, { tokens } or window",
    )
    .optional(),
  label: z.string().optional(),
  /** An item whose own output says that it could not be done. */
  blocked: z.strictObject({ when: condition, reason: z.string().min(1) }).optional(),
  key: z.string().min(1).optional(),
  onItemError: z.enum(["incident", "collect", "fail"]).optional(),
};
