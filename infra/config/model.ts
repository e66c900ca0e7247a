/** The settings of a named model. */
import { z } from "zod";
import { type Json, type JsonObject, own } from "../../workflows/contract/json.ts";
import { suggest } from "../../workflows/contract/text.ts";
import { callable, duration, httpUrl } from "./forms.ts";

/** Gives the answer to a chat request. Anything but a string or `{ $reply }` is sent as its JSON. */
export type Script = (request: {
  /** The text of the last user message. */
  prompt: string;
  messages: { role: string; content: string }[];
  /** The request as it came. */
  body: JsonObject;
}) => Json | Promise<Json>;

const HOSTED_PRESETS = ["openai", "deepseek", "qwen"] as const;
export type HostedPreset = (typeof HOSTED_PRESETS)[number];

const rate = z.number().min(0);

const modelSchema = z.strictObject({
  preset: z.enum([...HOSTED_PRESETS, "vllm", "llama.cpp", "ollama", "generic"]).optional(),
  baseURL: httpUrl.optional(),
  apiKey: z.string().optional(),
  model: z.string().min(1).optional(),
  contextTokens: z.int().min(1).optional(),
  /** For a million tokens. */
  price: z.strictObject({ input: rate, output: rate, cachedInput: rate.optional() }).optional(),
  stream: z.boolean().optional(),
  structuredOutput: z.enum(["schema", "json", "prompt"]).optional(),
  timeout: duration.optional(),
  idleTimeout: duration.optional(),
  failover: z.string().min(1).optional(),
  script: callable<Script>().optional(),
});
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
export function hasHostedPreset({ preset }: ModelSettings): boolean {
  return HOSTED_PRESETS.some((hosted) => hosted === preset);
}
