import { z } from "zod";
import { budgetSchema } from "../../workflows/contract/budget.ts";
import type { EventOfHook, HookName } from "../../workflows/contract/events.ts";
import { isObject } from "../../workflows/contract/json.ts";
import { limitsSchema } from "../../workflows/contract/limits.ts";
import { ROLES } from "../../workflows/contract/temporal.ts";
import type { DefinitionSource } from "../../workflows/definition/schema.ts";
import { calendarsSchema } from "../../workflows/definition/time/calendar-schema.ts";
import { authSchema, httpSchema } from "./access.ts";
import { documentSettingsSchema } from "./documents.ts";
import { callable, duration, httpUrl, keyRing } from "./forms.ts";
import { knowledgeSettingsSchema } from "./knowledge.ts";
import { mcpSchema } from "./mcp.ts";
import { modelsSchema } from "./model.ts";
import { notifySchema } from "./notify.ts";
import { openApiSchema } from "./openapi-settings.ts";
import type { PeopleSetting } from "./people.ts";
import { type Tool, toolSchema } from "./tool.ts";
import { tracesSchema } from "./traces.ts";
import { triggersSchema } from "./triggers.ts";
import { webhooksSchema } from "./webhooks.ts";

/** What a hook is told: an event, and the instance that it belongs to. It may be told more than once. */
export type HookEvent<Name extends HookName = HookName> = EventOfHook<Name> & {
  instanceId: string;
  tenant: string;
  process: string;
};

export type Hook<Name extends HookName> = (event: HookEvent<Name>, context: { signal: AbortSignal }) => unknown;

const strings = z.array(z.string().min(1));
const serviceName = z.string().regex(/^[A-Za-z][A-Za-z0-9-]{0,23}$/, "must have at most 24 letters, digits or -");

const hooks = z
  .strictObject({
    onInstanceStart: callable<Hook<"onInstanceStart">>(),
    onInstanceEnd: callable<Hook<"onInstanceEnd">>(),
    /** Refuses by giving `{ refuse: reason }` or false. */
    beforeNode: callable<Hook<"beforeNode">>(),
    afterNode: callable<Hook<"afterNode">>(),
    onSendBack: callable<Hook<"onSendBack">>(),
    onTaskOpened: callable<Hook<"onTaskOpened">>(),
    onTaskAssigned: callable<Hook<"onTaskAssigned">>(),
    onTaskReminded: callable<Hook<"onTaskReminded">>(),
    onError: callable<Hook<"onError">>(),
  })
  .partial();
export type Hooks = z.infer<typeof hooks>;

const worker = z.strictObject({ slots: z.int().min(1).optional(), ratePerSecond: z.number().positive().optional() });
const workflowWorker = worker.pick({ slots: true }).extend({ cachedInstances: z.int().min(2).optional() });

const quota = z
  .strictObject({ perDay: budgetSchema, running: z.int().min(1), runningPerUser: z.int().min(1) })
  .partial();
export type Quota = z.infer<typeof quota>;

export const configSchema = z.strictObject({
  processes: z
    .union([z.string(), z.array(z.custom<DefinitionSource | string>())], "must be a folder or a list of definitions")
    .optional(),
  models: modelsSchema.optional(),
  people: z
    .custom<PeopleSetting>((value) => isObject(value) || typeof value === "function", "must be an object or a function")
    .optional(),
  calendars: calendarsSchema.optional(),
  tools: z.array(toolSchema).optional(),
  packs: z.record(z.string(), strings).optional(),
  mcp: z.record(serviceName, mcpSchema).optional(),
  openapi: z.record(serviceName, openApiSchema).optional(),
  knowledge: knowledgeSettingsSchema.prefault({}),
  documents: documentSettingsSchema.prefault({}),
  signingKey: keyRing.optional(),
  auth: authSchema.optional(),
  http: httpSchema.prefault({}),
  triggers: triggersSchema.default({}),
  encryptionKey: keyRing.optional(),
  webhooks: webhooksSchema.default([]),
  notify: notifySchema.prefault({}),
  retention: duration.optional(),
  traces: tracesSchema.optional(),
  quota: quota.optional(),
  tenants: z.record(z.string(), quota).optional(),
  secrets: z.array(z.string().optional()).optional(),
  hooks: hooks.optional(),
  scopes: strings.optional(),
  limits: limitsSchema.prefault({}),
  temporal: z
    .strictObject({ address: z.string().optional(), namespace: z.string().optional(), ui: httpUrl.optional() })
    .optional(),
  database: z.strictObject({ url: z.string().optional() }).optional(),
  s3: z
    .strictObject({
      endpoint: z.string(),
      bucket: z.string(),
      accessKey: z.string(),
      secretKey: z.string(),
      credentials: z.literal("role"),
      region: z.string(),
      addressing: z.enum(["path", "virtual"]),
    })
    .partial()
    .optional(),
  url: httpUrl.optional(),
  apiKey: z.string().optional(),
  workers: z
    .strictObject(
      Object.fromEntries(ROLES.map((role) => [role, (role === "workflow" ? workflowWorker : worker).optional()])),
    )
    .optional(),
  shutdownGrace: duration.optional(),
});

/** What `stepwell.config.ts` default-exports. */
export type Config = Omit<z.input<typeof configSchema>, "tools"> & { tools?: Tool<unknown>[] };

/** Only adds types. */
export function defineConfig(config: Config): Config {
  return config;
}
