/** How providers differ. The gateway knows none by name outside this file. */
import type { ApiName, ModelSettings } from "../../../infra/config/model.ts";
import { type JsonObject, valueAt } from "../../../workflows/contract/json.ts";
import type { ModelParams } from "../../../workflows/definition/common/model-params.ts";

export type PresetName = NonNullable<ModelSettings["preset"]>;
export type Format = NonNullable<ModelSettings["structuredOutput"]>;

export interface Preset {
  /** Only of a hosted provider with one address for everybody. */
  baseURL?: string;
  /** Matches the `host:port` of a URL that implies this preset. */
  hosts?: RegExp;
  /** The first that takes the request's params is used. From Chat Completions, a server can send a request on to the next. */
  apis: [ApiName, ...ApiName[]];
  /** In place of `apis` at the provider's own hosts. A relay in front of it may have fewer. */
  ownApis?: Preset["apis"];
  /** One of the provider's own, for settings that name none. */
  model?: string;
  structuredOutput: Format;
  /** Which schemas it takes. A provider that takes only strict ones has no JSON mode either. */
  schemas: "any" | "objects" | "strict";
  /** Elsewhere a response format constrains every token, and leaves the model no way to call a tool. */
  formatWithTools: boolean;
  /** Whether its models are sent a PDF itself, or its text. */
  pdf: NonNullable<ModelSettings["pdf"]>;
  /** A trailing assistant message is continued, and not answered. */
  prefills: boolean;
  /** The attempt from which `insufficient_quota` is final, and whether it may be a rate limit until then. */
  quota: { attempts: number; mayBeRateLimit?: true };
  /** The window, until the server has told its own at `windowPath`. */
  contextTokens?: number;
  windowPath?: string;
  idleTimeout: string;
  /** Added to an error about the model's name or its params, and to `doctor`'s warning on tools. */
  advice: { model?: string; params?: string; tools?: string };

  // The rest is the provider's dialect of Chat Completions.
  outputCap: "max_tokens" | "max_completion_tokens";
  /** Where earlier reasoning goes back. Replies are read for both names. */
  reasoningField: "reasoning_content" | "reasoning" | null;
  /** With tools, an assistant message that lacks the field is refused. */
  demandsReasoning: boolean;
  /** A tool call without a thought signature is refused. */
  demandsSignatures: boolean;
  /** The type of content part that carries a PDF, if any does. */
  pdfPart: "file" | "image_url" | null;
  streamsLogprobsWithTools: boolean;
  /** Added to a request that does not stream. */
  unstreamedBody: JsonObject;
  effortFields(effort: NonNullable<ModelParams["reasoningEffort"]>): JsonObject;
  /** Those that it would accept and then ignore. `body` is the model's setting. */
  ignoredParams(params: ModelParams, body: JsonObject): (keyof ModelParams)[];
}

const OPENAI_MODEL = "gpt-4.1-mini";

const common: Preset = {
  apis: ["chat"],
  structuredOutput: "schema",
  schemas: "any",
  formatWithTools: false,
  pdf: "file",
  prefills: false,
  quota: { attempts: 3 },
  idleTimeout: "2m",
  advice: {},
  outputCap: "max_tokens",
  reasoningField: "reasoning_content",
  demandsReasoning: false,
  demandsSignatures: false,
  pdfPart: "file",
  streamsLogprobsWithTools: true,
  unstreamedBody: {},
  effortFields: (effort) => ({ reasoning_effort: effort }),
  ignoredParams: () => [],
};

const ofOpenAi: Preset = {
  ...common,
  apis: ["chat", "responses"],
  model: OPENAI_MODEL,
  schemas: "objects",
  formatWithTools: true,
  outputCap: "max_completion_tokens",
  reasoningField: null,
  // Its reasoning is not streamed.
  idleTimeout: "5m",
  advice: { params: 'A seed needs api: "chat".' },
};

/** Loading the weights and reading a long prompt are silent, and slow on a small machine. */
const local: Preset = { ...common, pdf: "text", idleTimeout: "5m" };

/** On these servers it is the model's chat template that turns thinking on and off. */
const toTemplate: Preset["effortFields"] = (effort): JsonObject =>
  effort === "none"
    ? { chat_template_kwargs: { enable_thinking: false } }
    : { reasoning_effort: effort, chat_template_kwargs: { enable_thinking: true, reasoning_effort: effort } };

export const PRESETS: Record<PresetName, Preset> = {
  // An unknown URL is often a local server, and as often a relay to a model that reads PDFs.
  generic: { ...local, pdf: "file", apis: ["chat", "responses"], model: OPENAI_MODEL },
  openai: {
    ...ofOpenAi,
    baseURL: "https://api.openai.com/v1",
    hosts: /(^|\.)api\.openai\.com$/,
    ownApis: ["responses", "chat"],
    quota: { attempts: 1 },
  },
  azure: {
    ...ofOpenAi,
    hosts: /\.(openai|cognitiveservices)\.azure\.com$/,
    advice: { ...ofOpenAi.advice, model: "On Azure it is the name of your deployment." },
  },
  anthropic: {
    ...common,
    baseURL: "https://api.anthropic.com/v1",
    hosts: /^api\.anthropic\.com$/,
    apis: ["anthropic"],
    formatWithTools: true,
    idleTimeout: "5m",
    advice: {
      params:
        'Anthropic has no seed and no effort "minimal". It takes temperature and topP only from older models, ' +
        'with headers: { "anthropic-version": "2023-06-01" }.',
    },
    schemas: "strict",
    reasoningField: null,
    pdfPart: null,
    ignoredParams: () => ["seed", "reasoningEffort"],
  },
  gemini: {
    ...common,
    baseURL: "https://generativelanguage.googleapis.com/v1beta/openai",
    hosts: /^generativelanguage\.googleapis\.com$|(^|-)aiplatform\.googleapis\.com$/,
    idleTimeout: "5m",
    reasoningField: null,
    demandsSignatures: true,
    pdfPart: "image_url",
  },
  deepseek: {
    ...common,
    baseURL: "https://api.deepseek.com/v1",
    hosts: /^api\.deepseek\.com$/,
    model: "deepseek-flash",
    pdf: "text",
    structuredOutput: "json",
    advice: {
      model: "DeepSeek has retired deepseek-chat. Its models are deepseek-flash and deepseek-v4-pro.",
      params: 'DeepSeek has no seed, and ignores temperature and topP unless reasoningEffort is "none".',
    },
    demandsReasoning: true,
    effortFields: (effort): JsonObject =>
      effort === "none" ? { thinking: { type: "disabled" } } : { reasoning_effort: effort },
    ignoredParams: ({ reasoningEffort }, body) =>
      reasoningEffort === "none" || valueAt(body, ["thinking", "type"]) === "disabled"
        ? ["seed"]
        : ["seed", "temperature", "topP"],
  },
  qwen: {
    ...common,
    baseURL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    hosts: /(^dashscope(-\w+)?|\.dashscope|\.maas)\.aliyuncs\.com$/,
    structuredOutput: "json",
    pdf: "text",
    quota: { attempts: 3, mayBeRateLimit: true },
    unstreamedBody: { enable_thinking: false },
    effortFields: (effort): JsonObject =>
      effort === "none" ? { enable_thinking: false } : { enable_thinking: true, reasoning_effort: effort },
  },
  vllm: {
    ...local,
    advice: { tools: "Start vLLM with --enable-auto-tool-choice and the model's --tool-call-parser." },
    reasoningField: "reasoning",
    effortFields: toTemplate,
  },
  "llama.cpp": {
    ...local,
    // A server with one model answers to any name.
    model: "default",
    prefills: true,
    advice: { tools: "Start llama-server with --jinja, and with a chat template that has a place for tools." },
    streamsLogprobsWithTools: false,
    effortFields: toTemplate,
  },
  ollama: {
    ...local,
    hosts: /:11434$/,
    // It drops what does not fit its window and says nothing. The window follows the machine's memory, from this up.
    contextTokens: 4096,
    windowPath: "/api/ps",
    advice: { model: "`ollama list` shows the names.", tools: "`ollama show` must list tools among its capabilities." },
    reasoningField: "reasoning",
  },
};

export function presetOf({ preset, baseURL, api }: ModelSettings): Preset {
  if (preset) return PRESETS[preset];
  const host = URL.parse(baseURL ?? "")?.host ?? "";
  const implied = Object.values(PRESETS).find(({ hosts }) => hosts?.test(host));
  return (
    implied ?? (api === "anthropic" ? PRESETS.anthropic : baseURL === undefined ? PRESETS.openai : PRESETS.generic)
  );
}

export function presetNameOf(preset: Preset): string {
  return Object.entries(PRESETS).find(([, one]) => one === preset)?.[0] ?? "generic";
}
