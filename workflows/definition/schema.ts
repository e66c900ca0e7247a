import { z } from "zod";
import { budgetSchema } from "../contract/budget.ts";
import { PROCESS_FORM } from "../contract/instance.ts";
import { type JsonObject, jsonObjectSchema, jsonSchema } from "../contract/json.ts";
import { DURATION_FORM } from "./common/duration.ts";
import {
  checks,
  condition,
  count,
  decision,
  duration,
  type edge,
  everyNode,
  fanOut,
  name,
  people,
  retry,
  route,
  strings,
  timeout,
  toolEntry,
  withOutput,
} from "./common/keys.ts";
import { modelParamsSchema } from "./common/model-params.ts";
import { conversationSchema } from "./nodes/conversation.ts";

export const nodeSchemas = {
  agent: z.strictObject({
    type: z.literal("agent"),
    ...withOutput,
    ...fanOut,
    prompt: z.string().min(1),
    system: z.string().optional(),
    model: z.string().optional(),
    params: modelParamsSchema.optional(),
    output: jsonObjectSchema.optional(),
    reads: strings.optional(),
    trusted: strings.optional(),
    attach: z.union([z.string(), strings], "must be an expression that gives a file, or a list of those").optional(),
    tools: z.array(toolEntry).optional(),
    check: checks.optional(),
    minConfidence: z.number().min(0).max(1).optional(),
    fallback: jsonSchema.optional(),
    maxTurns: count.optional(),
    maxToolErrors: z.int().min(0).optional(),
    maxTokens: count.optional(),
    timeout,
    retry,
    next: route,
  }),
  tool: z.strictObject({
    type: z.literal("tool"),
    ...withOutput,
    ...fanOut,
    tool: z.string().min(1),
    args: jsonSchema.optional(),
    timeout,
    retry,
    next: route,
  }),
  call: z.strictObject({
    type: z.literal("call"),
    ...withOutput,
    ...fanOut,
    process: z.string().regex(PROCESS_FORM, 'must read like "review" or "review@3"'),
    input: jsonSchema.optional(),
    budget: budgetSchema.optional(),
    timeout,
    next: route,
  }),
  human: z.strictObject({
    type: z.literal("human"),
    ...withOutput,
    assignees: people,
    exclude: people.optional(),
    cc: people.optional(),
    show: strings.optional(),
    form: jsonObjectSchema.optional(),
    defaults: jsonSchema.optional(),
    decisions: z.record(name, decision).refine((all) => Object.keys(all).length > 0, "must name a decision"),
    rule: z
      .union(
        [z.string().pipe(z.enum(["any", "all", "sequence"])), z.strictObject({ quorum: count })],
        "must be any, all, sequence or { quorum }",
      )
      .optional(),
    remind: z.strictObject({ after: duration, every: duration.optional() }).optional(),
    escalate: z.strictObject({ after: duration, to: people }).optional(),
    timeout,
    onTimeout: route.optional(),
  }),
  conversation: conversationSchema,
  choice: z.strictObject({ type: z.literal("choice"), ...everyNode, next: route }),
  split: z.strictObject({
    type: z.literal("split"),
    ...everyNode,
    branches: z
      .record(
        name,
        z.union(
          [z.string(), z.strictObject({ when: condition.optional(), to: z.string() })],
          "must be a node id or { when, to }",
        ),
      )
      .refine((all) => Object.keys(all).length > 0, "must name a branch"),
    join: z.string(),
  }),
  join: z.strictObject({
    type: z.literal("join"),
    ...withOutput,
    wait: z.union([z.string().pipe(z.enum(["all", "any"])), count], "must be all, any or a number").optional(),
    onConflict: z.enum(["defer", "agent", "human", "fail"]).optional(),
    next: route,
  }),
  wait: z.strictObject({
    type: z.literal("wait"),
    ...withOutput,
    for: z.string(`must be ${DURATION_FORM}`).optional(),
    until: z.string().optional(),
    message: z.string().min(1).max(200).optional(),
    match: condition.optional(),
    timeout,
    onTimeout: route.optional(),
    next: route,
  }),
  end: z.strictObject({
    type: z.literal("end"),
    ...everyNode,
    result: jsonSchema.optional(),
    warning: z.string().min(1).optional(),
    error: name.optional(),
  }),
};

export type NodeType = keyof typeof nodeSchemas;
export type NodeOf<Type extends NodeType> = z.infer<(typeof nodeSchemas)[Type]>;
export type Node = NodeOf<NodeType>;
export type Route = z.infer<typeof route>;
export type Edge = z.infer<typeof edge>;

const variable = z.strictObject({
  initial: jsonSchema.optional(),
  merge: z.enum(["append", "sum", "max", "min", "first"]).optional(),
});
export type MergeRule = NonNullable<z.infer<typeof variable>["merge"]>;

/** A definition with its nodes left unread: each is parsed by its own type's schema, for errors that say more. */
export const outlineSchema = z.strictObject({
  name,
  description: z.string().optional(),
  system: z.string().optional(),
  input: jsonObjectSchema.optional(),
  vars: z.record(name, variable).optional(),
  start: z.string().optional(),
  onError: route.optional(),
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

type Text = string | { file: string };
type Authored<T> = T extends unknown ? { [Key in keyof T]: Key extends "prompt" | "system" ? Text : T[Key] } : never;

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
