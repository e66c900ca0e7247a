/** Chat calls to any OpenAI-compatible API. */
import OpenAI, { APIConnectionError, APIError } from "openai";
import type { ModelSettings } from "../../infra/config/schema.ts";
import { estimateTokens } from "../../workflows/context/tokens.ts";
import { messageOf, StepwellError } from "../../workflows/contract/errors.ts";
import { own } from "../../workflows/contract/json.ts";
import { type ChatReply, type ChatRequest, usageOf } from "../../workflows/nodes/agent/turn.ts";
import { PassingFault } from "../runtime.ts";

const LONGEST_RETRY_AFTER_MS = 600_000;

export class Gateway {
  readonly #models: Record<string, ModelSettings>;
  readonly #clients = new Map<string, OpenAI>();

  constructor(models: Record<string, ModelSettings>) {
    this.#models = models;
  }

  async chat(request: ChatRequest, signal: AbortSignal): Promise<ChatReply> {
    const settings = this.#settingsOf(request.model);
    const { messages, output, maxTokens } = request;
    const promptTokens = estimateTokens(messages.map(({ content }) => content).join(""));
    if (promptTokens > (settings.contextTokens ?? promptTokens)) {
      throw new StepwellError(
        "TOO_LARGE",
        `The prompt has about ${promptTokens} tokens, and the model's window is ${settings.contextTokens}.`,
      );
    }
    const client = this.#clientFor(request.model, settings);
    const model = settings.model ?? request.model;
    // OpenAI's newer models refuse `max_tokens`, and several other providers ignore its successor.
    const cap = client.baseURL.startsWith("https://api.openai.com/") ? "max_completion_tokens" : "max_tokens";
    const body = { model, messages, ...(maxTokens && { [cap]: maxTokens }) };
    const format = output && {
      response_format: { type: "json_schema", json_schema: { name: "output", schema: output } } as const,
    };
    try {
      const completion = await client.chat.completions.create({ ...body, ...format }, { signal }).catch((error) => {
        // The prompt states the schema as well, and the answer is checked against it either way.
        const refusesFormat =
          format && error instanceof APIError && error.status === 400 && /response_format|schema/i.test(error.message);
        return refusesFormat ? client.chat.completions.create(body, { signal }) : Promise.reject(error);
      });
      const choice = completion?.choices?.[0];
      if (!choice?.message) throw new Error("its reply is not a chat completion");
      const text = choice.message.content ?? "";
      const { prompt_tokens = promptTokens, completion_tokens = estimateTokens(text) } = completion.usage ?? {};
      return {
        text,
        finishReason: choice.finish_reason ?? "none",
        model,
        usage: usageOf(prompt_tokens, completion_tokens, settings.price),
      };
    } catch (error) {
      throw classify(error, request.model, client.baseURL);
    }
  }

  /** The window that prompts for this model must fit in, if the configuration gives one. */
  windowOf(name: string): number | undefined {
    return own(this.#models, name)?.contextTokens;
  }

  #settingsOf(name: string): ModelSettings {
    const settings = own(this.#models, name);
    if (settings?.baseURL || settings?.apiKey) return settings;
    throw new StepwellError(
      "MODEL_FAILED",
      `No model "${name}" is configured. Set OPENAI_API_KEY or OPENAI_BASE_URL, or models.${name} in the configuration.`,
    );
  }

  #clientFor(name: string, { baseURL, apiKey }: ModelSettings): OpenAI {
    // Temporal does the retrying, and the caller's signal sets the deadline.
    const options = {
      baseURL: baseURL ?? "https://api.openai.com/v1",
      apiKey: apiKey ?? "none",
      maxRetries: 0,
      timeout: 2 ** 31 - 1,
    };
    const client = this.#clients.get(name) ?? new OpenAI(options);
    this.#clients.set(name, client);
    return client;
  }
}

function classify(error: unknown, name: string, baseURL: string): StepwellError {
  const where = `The model "${name}" at ${URL.canParse(baseURL) ? new URL(baseURL).origin : "an invalid URL"}`;
  if (error instanceof APIConnectionError) {
    return new PassingFault(
      "MODEL_FAILED",
      `${where} cannot be reached. Check OPENAI_BASE_URL, or models.${name}.baseURL.`,
    );
  }
  const status = error instanceof APIError ? error.status : undefined;
  const message = `${where} failed: ${messageOf(error)}`;
  if (status === 401 || status === 403)
    return new StepwellError("MODEL_FAILED", `${message} Check OPENAI_API_KEY, or models.${name}.apiKey.`);
  if (status !== undefined && status < 500 && ![408, 409, 429].includes(status))
    return new StepwellError("MODEL_FAILED", message);
  const seconds = Number(error instanceof APIError ? error.headers?.get("retry-after") : undefined);
  return new PassingFault(
    "MODEL_FAILED",
    message,
    seconds > 0 ? Math.min(seconds * 1000, LONGEST_RETRY_AFTER_MS) : undefined,
  );
}
