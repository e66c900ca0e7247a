/** What the console reads besides the plain records. */
import { z } from "zod";
import { TASK_KINDS } from "../../../workflows/contract/instance.ts";
import { jsonObjectSchema, jsonSchema } from "../../../workflows/contract/json.ts";

const object = jsonObjectSchema.meta({ type: "object" });
const time = z.iso.datetime();
const count = z.int().min(0);

export const processSummarySchema = z.object({
  name: z.string(),
  version: z.int(),
  deployedAt: time,
  description: z.string().nullable(),
  mayStart: z.boolean(),
  converses: z.boolean().describe("Whether it has a conversation."),
  needsInput: z.boolean().describe("Whether its input has a required field."),
});
export type ProcessSummary = z.infer<typeof processSummarySchema>;

export const processViewSchema = z.object({
  name: z.string(),
  version: z.int(),
  versions: z.array(z.object({ version: z.int(), deployedAt: time })).describe("Newest first, 100 at most."),
  definition: object,
  partial: z.literal(true).optional().describe("The caller may not inspect it, and gets its outline."),
  mayStart: z.boolean().describe("Whether the caller may start this version."),
  start: z.string(),
  arcs: z.array(
    z.object({
      from: z.string(),
      to: z.string(),
      kind: z.enum(["forward", "back", "branch"]),
      label: z.string().describe("The decision, branch or condition under which it is taken."),
    }),
  ),
});
export type ProcessView = z.infer<typeof processViewSchema>;

const estimatedCost = z.number().describe("The part of the cost that is for calls which were cut off.");

const nodeFiguresSchema = z.object({
  node: z.string(),
  visits: count,
  open: count.describe("The visits that are still under way."),
  completed: count,
  medianMs: z.number().nullable().describe("From entry to completion."),
  cost: z.number().describe("With that of the children that it called."),
  estimatedCost,
  sentBackFrom: count,
  sentBackTo: count,
});
export type NodeFigures = z.infer<typeof nodeFiguresSchema>;

export const statisticsSchema = z.object({
  instances: count.describe("How many the figures cover: the latest, 1,000 at most."),
  ended: count,
  completed: count,
  medianMs: z.number().nullable().describe("From start to end, of those that completed."),
  cost: z.number().describe("With that of their descendants."),
  estimatedCost,
  sendBacks: count,
  nodes: z.array(nodeFiguresSchema),
});
export type Statistics = z.infer<typeof statisticsSchema>;

export const ancestorSchema = z.object({ id: z.string(), process: z.string() });
export type Ancestor = z.infer<typeof ancestorSchema>;

export const visitSchema = z.object({
  visit: z.int(),
  node: z.string(),
  branch: z.string(),
  live: z.boolean().describe("It has finished, and is on the live path."),
  abandoned: z.boolean().describe("It was on the live path, until a send-back or a join took it off."),
});
export type VisitView = z.infer<typeof visitSchema>;

const rightsSchema = z.object({
  decisions: z.array(z.string()).describe("Those that they may choose now."),
  sendBack: z.boolean(),
  reassign: z.array(z.enum(["transfer", "delegate", "add", "remove"])),
  retract: z.boolean(),
});
export type TaskRights = z.infer<typeof rightsSchema>;

export const taskViewSchema = z.object({
  id: z.string(),
  kind: z.enum(TASK_KINDS),
  node: z.string().nullable(),
  visit: z.int().nullable(),
  state: z.enum(["open", "decided", "withdrawn"]),
  assignees: z.array(z.string()),
  decisions: z.array(z.string()),
  details: object,
  reply: object.nullable(),
  openedAt: time,
  closedAt: time.nullable(),
  instance: z.string(),
  process: z.string(),
  version: z.int().nullable(),
  startedBy: z.string().nullable(),
  title: z.string().optional().describe("Its instance's title, or else the first few things that the input says."),
  input: jsonSchema,
  may: rightsSchema.describe("What the caller can do with it, as far as the records tell."),
  delegations: z.array(z.object({ from: z.string(), to: z.string() })).describe("Advice that is still awaited."),
  skipForm: object.optional().describe("For an incident: what a skip has to give, so that later steps can go on."),
  backTargets: z.array(z.object({ node: z.string(), visit: z.int() })).describe("From this task, oldest first."),
  handovers: z.array(object).describe("The `task.reassigned` events of this task, as `by` with their data."),
  partial: z.literal(true).optional().describe("The caller may not inspect its instance."),
  labels: object.describe("By node, the schemas that label the outputs which it shows."),
  round: z.int().describe("1 for the node's first task of this kind."),
  earlier: z
    .object({
      details: object,
      sendBack: object.nullable().describe("The latest `routed.back` since, as `by` with its data."),
    })
    .nullable()
    .describe("The node's task in the round before."),
});
export type TaskView = z.infer<typeof taskViewSchema>;
