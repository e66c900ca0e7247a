import type { ModelSettings } from "../../../infra/config/model.ts";
import { misconfigured, type StepwellError } from "../../../workflows/contract/errors.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { ModelParams } from "../../../workflows/definition/common/model-params.ts";
import { durationMs } from "../../../workflows/definition/time/duration.ts";
import { fitsInHeader } from "../../http-headers.ts";
import { LONGEST_TIMER_MS } from "../../runtime.ts";
import { type Format, type Preset, presetOf } from "./presets.ts";

const DEFAULT_TIMEOUT = "10m";

/** A model's settings, with the gaps filled from its preset. */
export interface Endpoint {
  /** In the configuration. */
  name: string;
  /** At the provider. */
  model: string;
  baseURL: string;
  apiKey: ModelSettings["apiKey"];
  preset: Preset;
  apis: Preset["apis"];
  params: ModelParams;
  body: JsonObject;
  /** With names in lower case. */
  headers: Record<string, string>;
  stream: boolean;
  structuredOutput: Format;
  takesPdfs: boolean;
  price: ModelSettings["price"];
  timeoutMs: number;
  idleTimeoutMs: number;
}

/** Throws a final `MODEL_FAILED` for settings with which no request could succeed. */
export function endpointOf(name: string, settings: ModelSettings = {}): Endpoint {
  const refuse = (message: string): StepwellError => misconfigured("MODEL_FAILED", message);
  const preset = presetOf(settings);
  const baseURL = settings.baseURL ?? preset.baseURL;
  const apiKey = typeof settings.apiKey === "string" ? settings.apiKey.trim() || undefined : settings.apiKey;
  const model = settings.model ?? preset.model;
  if (!settings.baseURL && !apiKey && !settings.preset && !settings.api) {
    throw refuse(
      `No model "${name}" is configured. Set OPENAI_API_KEY or OPENAI_BASE_URL, or models.${name} in the configuration.`,
    );
  }
  const url = URL.parse(baseURL ?? "");
  if (!baseURL || !url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw refuse(
      `The model "${name}" needs an http or https URL with no password in it. Set ${settingName(name, "baseURL")}.`,
    );
  }
  if (!settings.baseURL && !apiKey) throw refuse(`The model "${name}" has no key. Set models.${name}.apiKey.`);
  if (typeof apiKey === "string" && !fitsInHeader(apiKey))
    throw refuse(`The key of the model "${name}" has a character that HTTP cannot carry. Check models.${name}.apiKey.`);
  if (model === undefined) {
    const advice = `Set ${settingName(name, "model")}. ${preset.advice.model ?? ""}`.trim();
    throw refuse(`The model "${name}" does not say which of its provider's models to use. ${advice}`);
  }
  return {
    name,
    model,
    baseURL,
    apiKey,
    preset,
    apis: apisOf(settings),
    params: settings.params ?? {},
    body: settings.body ?? {},
    headers: Object.fromEntries(
      Object.entries(settings.headers ?? {}).map(([key, value]) => [key.toLowerCase(), value]),
    ),
    stream: settings.stream ?? true,
    structuredOutput: settings.structuredOutput ?? preset.structuredOutput,
    takesPdfs: takesPdfs(settings),
    price: settings.price,
    timeoutMs: Math.min(durationMs(settings.timeout ?? DEFAULT_TIMEOUT), LONGEST_TIMER_MS),
    idleTimeoutMs: Math.min(durationMs(settings.idleTimeout ?? preset.idleTimeout), LONGEST_TIMER_MS),
  };
}

export function apisOf(settings: ModelSettings): Endpoint["apis"] {
  if (settings.api) return [settings.api];
  const { apis, ownApis, hosts, baseURL } = presetOf(settings);
  const host = URL.parse(settings.baseURL ?? baseURL ?? "")?.host ?? "";
  return (hosts?.test(host) && ownApis) || apis;
}

export function takesPdfs(settings: ModelSettings): boolean {
  const { pdf, pdfPart } = presetOf(settings);
  return (settings.pdf ?? pdf) === "file" && (pdfPart !== null || apisOf(settings)[0] !== "chat");
}

const VARIABLES = { baseURL: "OPENAI_BASE_URL", apiKey: "OPENAI_API_KEY", model: "STEPWELL_MODEL" };

/** For advice. The default model may have been set up by the environment alone. */
export function settingName(model: string, setting: keyof typeof VARIABLES): string {
  return `models.${model}.${setting}${model === "default" ? `, or ${VARIABLES[setting]} if that is where it comes from` : ""}`;
}
