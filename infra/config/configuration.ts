/** The configuration, checked, with the environment filling in what it leaves out. */

import { resolve } from "node:path";
import { StepwellError } from "../../workflows/contract/errors.ts";
import { DEFAULT_TENANT } from "../../workflows/contract/instance.ts";
import { isObject, mapValues, own } from "../../workflows/contract/json.ts";
import type { Limits } from "../../workflows/contract/limits.ts";
import { parseWith, pathText } from "../../workflows/contract/problems.ts";
import type { Role } from "../../workflows/contract/temporal.ts";
import type { DefinitionSource } from "../../workflows/definition/schema.ts";
import type { Calendars } from "../../workflows/definition/time/calendar.ts";
import { durationMs } from "../../workflows/definition/time/duration.ts";
import type { S3Settings } from "../objects/s3.ts";
import type { AuthSettings, HttpSettings } from "./access.ts";
import { withBuiltIns } from "./built-in-tools.ts";
import type { DocumentSettings } from "./documents.ts";
import { secretKey } from "./forms.ts";
import type { KnowledgeSettings } from "./knowledge.ts";
import type { McpSettings } from "./mcp.ts";
import { hasOwnProvider, type ModelSettings } from "./model.ts";
import type { NotifySettings } from "./notify.ts";
import { type Api, readApis, withApiPacks } from "./openapi.ts";
import { directories, peopleProblems, type TenantDirectory } from "./people.ts";
import { s3Of } from "./s3.ts";
import { type Config, configSchema, type Hooks, type Quota } from "./schema.ts";
import { redactor, secretsOf } from "./secrets.ts";
import { type TemporalSettings, temporalOf } from "./temporal.ts";
import type { Tool } from "./tool.ts";
import { toolProblems } from "./tool-names.ts";
import { type TraceSettings, tracesOf } from "./traces.ts";
import type { TriggerSettings } from "./triggers.ts";
import type { WebhookSettings } from "./webhooks.ts";

export interface Configuration {
  /** Undefined when only the environment configures. */
  file: string | undefined;
  /** What relative paths start from. */
  folder: string;
  processes: string | (DefinitionSource | string)[] | undefined;
  models: Record<string, ModelSettings>;
  /** The default tenant's, for simulations. Whatever has a tenant asks `directoryOf`. */
  directory: TenantDirectory;
  directoryOf(tenant: string): TenantDirectory;
  calendars: Calendars;
  /** The built-in ones included. */
  tools: Tool<unknown>[];
  packs: Record<string, string[]>;
  mcp: Record<string, McpSettings>;
  /** Each is also among the packs. */
  openapi: Record<string, Api>;
  knowledge: KnowledgeSettings;
  documents: DocumentSettings;
  /** With any, every start and command must be signed. The first signs. */
  signingKeys: string[];
  /** Undefined without sign-in. */
  auth: AuthSettings | undefined;
  http: HttpSettings;
  triggers: Record<string, TriggerSettings>;
  /** With any, payloads are encrypted. The first encrypts. */
  encryptionKeys: string[];
  webhooks: WebhookSettings[];
  notify: NotifySettings;
  /** How long an ended instance is kept. Undefined keeps it for good. */
  retentionMs: number | undefined;
  traces: TraceSettings | undefined;
  quotaOf(tenant: string): Quota;
  /** Removes secrets from a log line or an error. */
  redact(text: string): string;
  /** The same for what tools and models return, where a short password could also be an ordinary word. */
  redactData(text: string): string;
  hooks: Hooks;
  scopes: string[] | undefined;
  limits: Limits;
  temporal: TemporalSettings;
  databaseUrl: string | undefined;
  s3: S3Settings | undefined;
  /** Where the CLI finds the HTTP server. */
  url: string | undefined;
  /** What the CLI signs in with there. */
  apiKey: string | undefined;
  workers: Partial<Record<Role, { slots?: number; ratePerSecond?: number; cachedInstances?: number }>>;
  shutdownGraceMs: number;
}

type Environment = Record<string, string | undefined>;

/** Throws `INVALID_CONFIG` with everything that is wrong. */
export function configure(
  given: unknown,
  folder: string,
  file?: string,
  environment: Environment = process.env,
): Configuration {
  const env: Environment = mapValues(environment, (value) => value || undefined);
  const parsed = parseWith(configSchema, given);
  const { apis, problems: ofApis } = readApis(("value" in parsed && parsed.value.openapi) || {}, folder);
  const problems = [
    ...("problems" in parsed ? parsed.problems : []),
    ...peopleProblems(isObject(given) ? given.people : undefined),
    ...ofApis,
    ...("value" in parsed ? toolProblems(parsed.value, apis) : []),
  ];
  if ("problems" in parsed || problems.length > 0) {
    const lines = problems.map(({ path, message }) => `  ${pathText(path) || "The default export"} ${message}`);
    throw new StepwellError("INVALID_CONFIG", `${file ?? "The configuration"} is not valid:\n${lines.join("\n")}`);
  }
  const config = parsed.value;
  const { tools = [] } = given as Config;
  const directoryOf = directories(config.people ?? {}, config.auth !== undefined);
  const known = {
    file,
    folder,
    processes: config.processes,
    models: modelsOf(config.models ?? {}, env),
    directory: directoryOf(DEFAULT_TENANT),
    directoryOf,
    calendars: config.calendars ?? {},
    ...withBuiltIns(tools, { ...config, packs: withApiPacks(config.packs ?? {}, apis) }),
    openapi: apis,
    documents: config.documents,
    mcp: mapValues(config.mcp ?? {}, (server) =>
      server.command ? { ...server, cwd: resolve(folder, server.cwd ?? ".") } : server,
    ),
    quotaOf: (tenant: string): Quota => ({ ...config.quota, ...own(config.tenants, tenant) }),
    knowledge: config.knowledge,
    signingKeys: keysOf(config.signingKey, env, "STEPWELL_SIGNING_KEY"),
    auth: config.auth,
    http: config.http,
    triggers: config.triggers,
    encryptionKeys: keysOf(config.encryptionKey, env, "STEPWELL_ENCRYPTION_KEY"),
    webhooks: config.webhooks,
    notify: config.notify,
    retentionMs: config.retention === undefined ? undefined : durationMs(config.retention),
    traces: tracesOf(config.traces, env),
    hooks: config.hooks ?? {},
    scopes: config.scopes,
    limits: config.limits,
    temporal: temporalOf(config.temporal ?? {}, env),
    databaseUrl: config.database?.url ?? env.DATABASE_URL,
    s3: s3Of(config.s3 ?? {}, env),
    url: config.url ?? env.STEPWELL_URL,
    apiKey: config.apiKey ?? env.STEPWELL_API_KEY,
    workers: config.workers ?? {},
    shutdownGraceMs: durationMs(config.shutdownGrace ?? "30s"),
  };
  const secrets = [...secretsOf(known), ...(config.secrets ?? [])];
  return { ...known, redact: redactor(secrets, 8), redactData: redactor(secrets, 16) };
}

/**
 * The environment's key goes only to the environment's endpoint, or to a default model that names no key of its own. Its
 * model name goes only to the provider that it is meant for: that endpoint, or else the default model's.
 */
function modelsOf(models: Record<string, ModelSettings>, env: Environment): Record<string, ModelSettings> {
  const { OPENAI_BASE_URL: baseURL, OPENAI_API_KEY: apiKey, STEPWELL_MODEL: name } = env;
  const all = baseURL || apiKey ? { default: {}, ...models } : models;
  const providerOf = (model: ModelSettings): string => model.baseURL ?? model.preset ?? model.api ?? "openai";
  const named = baseURL || apiKey ? { baseURL } : models.default;
  return mapValues<ModelSettings, ModelSettings>(all, (model, key) => {
    if (model.script) return model;
    const inherits = !hasOwnProvider(model) && (key === "default" || model.baseURL === undefined);
    const isNamed = inherits || named === undefined || providerOf(model) === providerOf(named);
    return {
      ...model,
      baseURL: model.baseURL ?? (inherits ? baseURL : undefined),
      apiKey: model.apiKey ?? (inherits ? apiKey : undefined),
      model: model.model ?? (isNamed ? name : undefined),
    };
  });
}

/** A variable lists its keys with commas between them. */
function keysOf(stated: string | string[] | undefined, env: Environment, variable: string): string[] {
  if (stated !== undefined) return [stated].flat();
  const keys = env[variable]?.split(",").map((key) => key.trim()) ?? [];
  const [problem] = keys.flatMap((key) => secretKey.safeParse(key).error?.issues ?? []);
  if (problem) throw new StepwellError("INVALID_CONFIG", `Each key in ${variable} ${problem.message}.`);
  return keys;
}
