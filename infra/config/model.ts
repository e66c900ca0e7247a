/** The settings of a named model. */
import { z } from "zod";
import { type Json, type JsonObject, jsonObjectSchema, own } from "../../workflows/contract/json.ts";
import { suggest } from "../../workflows/contract/text.ts";
import { modelParamsSchema } from "../../workflows/definition/common/model-params.ts";
import { callable, duration, httpUrl } from "./forms.ts";
import { headerName } from "./service-auth.ts";

/** Gives the answer to a chat request. Anything but a string or `{ $reply }` is sent as its JSON. */
export type Script = (request: {
  /** The text of the last user message. */
  prompt: string;
  messages: { role: string; content: string }[];
  /** The request as it came. */
  body: JsonObject;
}) => Json | Promise<Json>;

const HOSTED_PRESETS = ["openai", "azure", "anthropic", "gemini", "deepseek", "qwen"] as const;
/** The gateway relies on what it puts in these. */
const OWN_FIELDS = ["model", "messages", "input", "system", "tools", "stream"];
const OUTPUT_CAPS = ["max_tokens", "max_completion_tokens", "max_output_tokens"];
/** `fetch` refuses or overwrites these. */
const OWN_HEADERS = /^(host|content-length|connection|keep-alive|transfer-encoding|upgrade|expect)$/i;

const rate = z.number().min(0);

const bodySchema = jsonObjectSchema.superRefine((body, context) => {
  for (const [key, value] of Object.entries(body)) {
    const refuse = (message: string): void => context.addIssue({ code: "custom", path: [key], message });
    if (OWN_FIELDS.includes(key)) refuse("is written by Stepwell, and cannot be replaced");
    if (OUTPUT_CAPS.includes(key) && !z.int().min(1).safeParse(value).success) refuse("must be a whole number from 1");
  }
});

const headersSchema = z.record(z.string(), z.string()).superRefine((headers, context) => {
  for (const [name, value] of Object.entries(headers)) {
    const refuse = (message: string): void => context.addIssue({ code: "custom", path: [name], message });
    if (!headerName.safeParse(name).success || OWN_HEADERS.test(name)) refuse("is not a header that can be set");
    if (/[^ -~]/.test(value)) refuse("has a character that HTTP cannot carry");
  }
});

const modelSchema = z.strictObject({
  preset: z.enum([...HOSTED_PRESETS, "vllm", "llama.cpp", "ollama", "generic"]).optional(),
  api: z.enum(["chat", "responses", "anthropic"]).optional(),
  baseURL: httpUrl.optional(),
  /** A function is called for each request. */
  apiKey: z
    .union([z.string(), callable<() => string | Promise<string>>()], "must be a string or a function")
    .optional(),
  model: z.string().min(1).optional(),
  params: modelParamsSchema.optional(),
  /** Laid over the body of each request. */
  body: bodySchema.optional(),
  headers: headersSchema.optional(),
  contextTokens: z.int().min(1).optional(),
  /** For a million tokens. */
  price: z
    .strictObject({ input: rate, output: rate, cachedInput: rate.optional(), cacheWrite: rate.optional() })
    .optional(),
  stream: z.boolean().optional(),
  structuredOutput: z.enum(["schema", "json", "prompt"]).optional(),
  /** Whether the model is sent a PDF itself, or its text. */
  pdf: z.enum(["file", "text"]).optional(),
  timeout: duration.optional(),
  idleTimeout: duration.optional(),
  failover: z.string().min(1).optional(),
  script: callable<Script>().optional(),
});
export type ApiName = NonNullable<ModelSettings["api"]>;
export type ModelSettings = z.infer<typeof modelSchema>;

/**
 * All of the models, with each `failover` checked. The environment may supply `default`, so that name always passes.
 */
export const modelsSchema = z.record(z.string(), modelSchema).superRefine((models, context) => {
  for (const [name, { failover }] of Object.entries(models)) {
    if (failover === undefined) continue;
    const refuse = (message: string): void => context.addIssue({ code: "custom", path: [name, "failover"], message });
    const chain = [name];
    let next: string | undefined = failover;
    for (; next !== undefined && !chain.includes(next); next = own(models, next)?.failover) chain.push(next);
    if (next === name) refuse(`goes in a circle: ${[...chain, name].join(", ")}`);
    if (failover !== "default" && !own(models, failover))
      refuse(`names no model.${suggest(failover, Object.keys(models))}`);
  }
});

/** Such a model has an endpoint of its own, and the environment's key may be another provider's. */
export function hasOwnProvider({ preset, api }: ModelSettings): boolean {
  return api === "anthropic" || HOSTED_PRESETS.some((hosted) => hosted === preset);
}

/** The settings with which a scripted model is asked. Its server speaks only Chat Completions, and needs no key. */
export function servedAt(baseURL: string, { script, apiKey, preset, ...settings }: ModelSettings): ModelSettings {
  // Anthropic's dialect of that API lacks PDFs, which its own API has.
  return { ...settings, ...(preset !== "anthropic" && { preset }), api: "chat", baseURL, model: "scripted" };
}
