/** What the routes answer. The compiler holds each handler's result against its schema. */
import { z } from "zod";
import type { InstanceEvent } from "../../workflows/contract/events.ts";
import { CLOSED_STATUSES, OPEN_STATUSES, TASK_KINDS } from "../../workflows/contract/instance.ts";
import { jsonObjectSchema, jsonSchema } from "../../workflows/contract/json.ts";
import type { Page } from "../../workflows/contract/records.ts";

/** An object whose keys the document does not list. */
export function shaped<T>(description: string): z.ZodType<T> {
  return z.custom<T>().meta({ type: "object", description });
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), next: z.string().nullable().describe("The `after` of the next page.") });
}

const [text, number] = [z.string(), z.number()];
const [texts, time] = [z.array(text), z.string().meta({ format: "date-time" })];
const object = jsonObjectSchema.meta({ type: "object" });

export const failureSchema = z.object({ code: text, message: text }).meta({ id: "Failure" });
export const statusNameSchema = z.enum([...OPEN_STATUSES, ...CLOSED_STATUSES]);
export const taskKindSchema = z.enum(TASK_KINDS);

const spending = { calls: number, inputTokens: number, outputTokens: number, cost: number };
const usage = z.object({ ...spending, cachedTokens: number }).meta({ id: "Usage" });
export const chargesSchema = z
  .object({
    ...spending,
    estimated: z.object(spending).optional().describe("The part of it for calls that were cut off."),
  })
  .meta({ id: "Charges" });
const incident = z.literal(true).optional().describe("It or a descendant has an open incident.");
const warnings = z.array(z.object({ code: text, message: text, node: text.optional() }));
const listing = {
  key: text.optional(),
  title: text.optional(),
  index: z.record(text, z.union([text, number, z.boolean(), z.null()])).optional(),
};
const standing = {
  id: text,
  status: statusNameSchema,
  process: text,
  version: number.nullable(),
  ...listing,
  usage,
  warnings,
};
const outcome = { result: jsonSchema.optional(), error: failureSchema.optional() };

const progress = z.record(text, z.object({ pending: number, running: number, completed: number, blocked: number }));

const task = z.object({
  id: text,
  kind: taskKindSchema,
  node: text.nullable(),
  assignees: texts,
  decisions: texts,
  details: object,
});
export const taskRowSchema = task
  .extend({
    instance: text,
    process: text,
    key: text.optional().describe("Of its instance."),
    title: text.optional().describe("Of its instance."),
    summary: text.optional().describe("Of its instance's input."),
    openedAt: time,
    state: z.enum(["decided", "withdrawn"]).optional().describe("This and what follows are for a closed task."),
    closedAt: time.optional(),
    reply: z.object({ decision: text, by: text, comment: jsonSchema, data: jsonSchema }).nullable().optional(),
  })
  .meta({ id: "TaskRow" });

export const statusSchema = z
  .object({
    ...standing,
    active: z.array(z.object({ node: text, visit: number, branch: text })),
    tasks: z.array(task),
    taskTotal: number.optional(),
    progress: progress.optional(),
    backTargets: z.array(z.object({ node: text, visit: number })),
    partial: z.literal(true).optional().describe("The caller sees only their part of it."),
    sync: z.object({ error: text, waitingEvents: number }).optional(),
    ...outcome,
  })
  .meta({ id: "Status" });

export const instanceRowSchema = z
  .object({
    ...standing,
    uid: text,
    tenant: text,
    nodes: texts,
    startedBy: text.nullable(),
    startedAt: time,
    closedAt: time.nullable(),
    ...outcome,
    summary: text.optional().describe("The first few things that its input says."),
    resultSummary: text.optional(),
    end: text.optional().describe("The end node that it has reached."),
    incident,
    charges: chargesSchema.optional(),
  })
  .meta({ id: "InstanceRow" });

export const treeRowSchema = z
  .object({
    id: text,
    parent: text.nullable(),
    node: text.nullable(),
    label: text.nullable(),
    process: text,
    status: statusNameSchema,
    nodes: texts,
    progress,
    items: z.array(
      z.object({
        node: text,
        visit: number,
        index: number,
        label: text.nullable(),
        status: z.enum(["pending", "in progress", "completed", "blocked"]),
        reason: text.nullable(),
        usage: chargesSchema,
      }),
    ),
    usage: chargesSchema,
    incident,
  })
  .meta({ id: "TreeRow" });

export const layersSchema = z
  .object({
    SYSTEM: text,
    PROCESS: z.object({ input: jsonSchema, vars: object }),
    KNOWLEDGE: z.array(object),
    HISTORY: z.array(object),
    WORKING: object,
    EPHEMERAL: object,
  })
  .meta({ id: "Layers" });

export const eventSchema = z
  .object({
    seq: number,
    type: z.custom<InstanceEvent["type"]>().meta({ type: "string" }),
    time,
    node: text.optional(),
    visit: number.optional(),
    actor: text.optional(),
    data: object,
  })
  .meta({ id: "Event" });

export const modelCallSchema = z
  .object({
    node: text,
    visit: number,
    model: text,
    state: z.enum(["reserved", "settled", "estimated", "released"]),
    inputTokens: number,
    outputTokens: number,
    cost: number,
    startedAt: time,
    ms: number.optional(),
    request: object.optional(),
    report: object.optional(),
    answer: object.optional(),
    error: text.optional(),
  })
  .meta({ id: "ModelCall" });

export const processRowSchema = z.object({ name: text, version: number, deployedAt: time });
export const deploymentSchema = z.object({ name: text, version: number, changed: z.boolean() });
