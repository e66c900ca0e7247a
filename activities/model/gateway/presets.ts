/** How providers differ. No other file knows a provider by name. */
import type { HostedPreset, ModelSettings } from "../../../infra/config/model.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";

export type PresetName = NonNullable<ModelSettings["preset"]>;
export type Format = NonNullable<ModelSettings["structuredOutput"]>;

export interface Preset {
  /** Only of a hosted provider. */
  baseURL?: string;
  /** Matches the `host:port` of a URL that implies this preset. */
  hosts?: RegExp;
  structuredOutput: Format;
  /** Whether a schema may describe something other than an object. */
  anySchemaRoot: boolean;
  /** Elsewhere a response format constrains every token, and leaves the model no way to call a tool. */
  formatWithTools: boolean;
  outputCap: "max_tokens" | "max_completion_tokens";
  /** Where earlier reasoning goes back. Replies are read for both names. */
  reasoningField: "reasoning_content" | "reasoning" | null;
  /** With tools, an assistant message that lacks the field is refused. */
  demandsReasoning: boolean;
  streamsLogprobsWithTools: boolean;
  /** A trailing assistant message is continued, and not answered. */
  prefills: boolean;
  /** Added to a request that does not stream. */
  unstreamedBody: JsonObject;
  /** The attempt from which `insufficient_quota` is final, and the wait before that if the provider names none. */
  quota: { attempts: number; waitMs?: number };
  contextTokens?: number;
  idleTimeout: string;
}

const generic: Preset = {
  structuredOutput: "schema",
  anySchemaRoot: true,
  formatWithTools: false,
  outputCap: "max_tokens",
  reasoningField: "reasoning_content",
  demandsReasoning: false,
  streamsLogprobsWithTools: true,
  prefills: false,
  unstreamedBody: {},
  quota: { attempts: 3 },
  idleTimeout: "2m",
};

/** Loading the weights and reading a long prompt are silent, and slow on a small machine. */
const local: Preset = { ...generic, idleTimeout: "5m" };

export const PRESETS: Record<PresetName, Preset> & Record<HostedPreset, { baseURL: string }> = {
  generic,
  openai: {
    ...generic,
    baseURL: "https://api.openai.com/v1",
    hosts: /(^|\.)api\.openai\.com$/,
    anySchemaRoot: false,
    formatWithTools: true,
    outputCap: "max_completion_tokens",
    reasoningField: null,
    quota: { attempts: 1 },
    // Its reasoning is not streamed.
    idleTimeout: "5m",
  },
  deepseek: {
    ...generic,
    baseURL: "https://api.deepseek.com/v1",
    hosts: /^api\.deepseek\.com$/,
    structuredOutput: "json",
    demandsReasoning: true,
  },
  qwen: {
    ...generic,
    baseURL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    hosts: /^dashscope(-\w+)?\.aliyuncs\.com$/,
    structuredOutput: "json",
    unstreamedBody: { enable_thinking: false },
    // Here the code may mean a limit per minute, which two waits outlast.
    quota: { attempts: 3, waitMs: 31_000 },
  },
  vllm: { ...local, reasoningField: "reasoning" },
  "llama.cpp": { ...local, streamsLogprobsWithTools: false, prefills: true },
  // It drops what does not fit its window and says nothing, so the gateway has to know the window.
  ollama: { ...local, hosts: /:11434$/, reasoningField: "reasoning", contextTokens: 4096 },
};

export function presetOf({ preset, baseURL }: ModelSettings): Preset {
  if (preset) return PRESETS[preset];
  if (baseURL === undefined) return PRESETS.openai;
  const host = URL.canParse(baseURL) ? new URL(baseURL).host : "";
  return Object.values<Preset>(PRESETS).find(({ hosts }) => hosts?.test(host)) ?? generic;
}

export function presetNameOf(preset: Preset): string {
  return Object.entries(PRESETS).find(([, one]) => one === preset)?.[0] ?? "generic";
}
