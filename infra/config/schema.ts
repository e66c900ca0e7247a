import { z } from "zod";
import type { InstanceEvent } from "../../workflows/contract/events.ts";
import { isObject, type Json } from "../../workflows/contract/json.ts";
import { limitsSchema } from "../../workflows/contract/limits.ts";
import type { Directory } from "../../workflows/contract/people.ts";
import { ROLES } from "../../workflows/contract/temporal.ts";
import { DURATION_FORM, parseDuration, parseInstant } from "../../workflows/definition/duration.ts";
import type { DefinitionSource } from "../../workflows/definition/schema.ts";
import type { Tool } from "./tool.ts";

/** What a hook is told: an event, and the instance that it belongs to. It may be told more than once. */
export interface HookEvent extends Omit<InstanceEvent, "seq"> {
  instanceId: string;
  tenant: string;
  process: string;
}

type Hook<Answer = unknown> = (event: HookEvent, context: { signal: AbortSignal }) => Answer | Promise<Answer>;

/** Gives the answer to a chat request. Anything but a string is sent as its JSON. */
export type Script = (request: {
  prompt: string;
  messages: { role: string; content: string }[];
}) => Json | Promise<Json>;

function callable<T>(): z.ZodType<T, T> {
  return z.custom<T>((value) => typeof value === "function", "must be a function");
}

const duration = z.string().refine((text) => parseDuration(text), `must be ${DURATION_FORM}`);
const strings = z.array(z.string().min(1));

const tool = z.strictObject({
  name: z.string().regex(/^[\p{L}\p{N}_.-]{1,64}$/u, "must have 1 to 64 letters, digits, _, . or -"),
  description: z.string().optional(),
  input: z.custom((value) => isObject(value), "must be a zod schema or JSON Schema").optional(),
  risk: z.enum(["read", "write", "external"]).optional(),
  scopes: strings.optional(),
  confirm: z.boolean().optional(),
  assignees: strings.min(1).optional(),
  idempotent: z.boolean().optional(),
  timeout: duration.optional(),
  run: callable(),
  compensate: z
    .custom((value) => value === "none" || typeof value === "function", 'must be a function or "none"')
    .optional(),
});

const model = z.strictObject({
  baseURL: z.url({ protocol: /^https?$/, error: "must be an http or https URL" }).optional(),
  apiKey: z.string().optional(),
  model: z.string().min(1).optional(),
  contextTokens: z.int().min(1).optional(),
  /** For a million tokens. */
  price: z.strictObject({ input: z.number().min(0), output: z.number().min(0) }).optional(),
  script: callable<Script>().optional(),
});
export type ModelSettings = z.infer<typeof model>;

const until = z.union(
  [z.date(), z.string().refine((text) => parseInstant(text) !== undefined, "must be an ISO 8601 date or time")],
  "must be a date",
);
export const profilesSchema = z.record(
  z.string(),
  z.looseObject({
    roles: strings.optional(),
    away: z.strictObject({ until, substitute: z.string().min(1) }).optional(),
  }),
);

const hooks = z
  .strictObject({
    onInstanceStart: callable<Hook>(),
    onInstanceEnd: callable<Hook>(),
    /** Refuses by giving `{ refuse: reason }` or false. */
    beforeNode: callable<Hook>(),
    afterNode: callable<Hook>(),
    onSendBack: callable<Hook>(),
    onTaskOpened: callable<Hook>(),
    onTaskReminded: callable<Hook>(),
    onError: callable<Hook>(),
  })
  .partial();
export type Hooks = z.infer<typeof hooks>;

const worker = z.strictObject({ slots: z.int().min(1).optional(), ratePerSecond: z.number().positive().optional() });

export const configSchema = z.strictObject({
  processes: z
    .union([z.string(), z.array(z.custom<DefinitionSource | string>())], "must be a folder or a list of definitions")
    .optional(),
  models: z.record(z.string(), model).optional(),
  people: z
    .custom<z.input<typeof profilesSchema> | Directory | Directory["get"]>(
      (value) => isObject(value) || typeof value === "function",
      "must be an object or a function",
    )
    .optional(),
  tools: z.array(tool).optional(),
  hooks: hooks.optional(),
  scopes: strings.optional(),
  limits: limitsSchema.prefault({}),
  temporal: z.strictObject({ address: z.string().optional(), namespace: z.string().optional() }).optional(),
  database: z.strictObject({ url: z.string().optional() }).optional(),
  s3: z
    .strictObject({
      endpoint: z.string(),
      bucket: z.string(),
      accessKey: z.string(),
      secretKey: z.string(),
      region: z.string(),
    })
    .partial()
    .optional(),
  url: z.url({ protocol: /^https?$/, error: "must be an http or https URL" }).optional(),
  workers: z
    .strictObject(
      Object.fromEntries(
        ROLES.map((role) => [role, (role === "workflow" ? worker.pick({ slots: true }) : worker).optional()]),
      ),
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
