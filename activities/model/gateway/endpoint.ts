import type { ModelSettings } from "../../../infra/config/model.ts";
import { StepwellError } from "../../../workflows/contract/errors.ts";
import { durationMs } from "../../../workflows/definition/duration.ts";
import type { Price } from "../../../workflows/nodes/agent/chat.ts";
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
  apiKey: string | undefined;
  preset: Preset;
  stream: boolean;
  structuredOutput: Format;
  price: Price | undefined;
  timeoutMs: number;
  idleTimeoutMs: number;
}

/** Throws a final `MODEL_FAILED` for settings with which no request could succeed. */
export function endpointOf(name: string, settings: ModelSettings = {}): Endpoint {
  const refuse = (message: string): StepwellError => new StepwellError("MODEL_FAILED", message);
  const preset = presetOf(settings);
  const baseURL = settings.baseURL ?? preset.baseURL;
  const apiKey = settings.apiKey?.trim() || undefined;
  if (!settings.baseURL && !apiKey && !settings.preset) {
    throw refuse(
      `No model "${name}" is configured. Set OPENAI_API_KEY or OPENAI_BASE_URL, or models.${name} in the configuration.`,
    );
  }
  const url = baseURL !== undefined && URL.canParse(baseURL) ? new URL(baseURL) : undefined;
  if (!baseURL || !url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw refuse(
      `The model "${name}" needs an http or https URL with no password in it. Set models.${name}.baseURL, or OPENAI_BASE_URL.`,
    );
  }
  if (!settings.baseURL && !apiKey) throw refuse(`The model "${name}" has no key. Set models.${name}.apiKey.`);
  if (apiKey && /[^ -~]/.test(apiKey))
    throw refuse(`The key of the model "${name}" has a character that HTTP cannot carry. Check models.${name}.apiKey.`);
  return {
    name,
    model: settings.model ?? name,
    baseURL,
    apiKey,
    preset,
    stream: settings.stream ?? true,
    structuredOutput: settings.structuredOutput ?? preset.structuredOutput,
    price: settings.price,
    timeoutMs: Math.min(durationMs(settings.timeout ?? DEFAULT_TIMEOUT), LONGEST_TIMER_MS),
    idleTimeoutMs: Math.min(durationMs(settings.idleTimeout ?? preset.idleTimeout), LONGEST_TIMER_MS),
  };
}

/** A provider may quote the key that it refused. */
export function withoutKey({ apiKey }: Endpoint, text: string): string {
  if (!apiKey) return text;
  if (apiKey.length >= 8) return text.replaceAll(apiKey, "[secret]");
  // A short one is replaced only where it stands alone, or ordinary words would be garbled.
  return text.replace(/[\w-]+/g, (word) => (word === apiKey ? "[secret]" : word));
}
