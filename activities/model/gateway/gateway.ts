/** Chat calls to any provider, whichever API it speaks. It needs no activity context. */
import type { ModelSettings } from "../../../infra/config/model.ts";
import { hasCode, StepwellError } from "../../../workflows/contract/errors.ts";
import { own } from "../../../workflows/contract/json.ts";
import type { ModelParams } from "../../../workflows/definition/common/model-params.ts";
import type { ChatReply, ChatRequest, Price } from "../../logic/answers/chat.ts";
import type { Downgrade } from "../apis/chat-api.ts";
import { Draft } from "../apis/draft.ts";
import { APIS } from "../apis/registry.ts";
import { apisOf, type Endpoint, endpointOf, takesPdfs } from "../endpoints/endpoint.ts";
import { type Format, presetOf } from "../endpoints/presets.ts";
import { Secrets } from "../endpoints/secrets.ts";
import { DowngradeMemory, downgradeFor, OTHER_API } from "./downgrades.ts";
import { exchange } from "./exchange.ts";
import { classify, mistakeOf, objectsToRequest, together } from "./failures.ts";
import { announce } from "./observers.ts";
import { ProviderError } from "./provider-error.ts";
import { LiveAnswer, splitReasoning } from "./reasoning-tags.ts";
import { replyOf } from "./reply.ts";
import { type Prepared, prepare } from "./request.ts";
import { ServerWindows } from "./server-windows.ts";
import { cacheWritePrice, promptTokensOf } from "./usage.ts";

/**
 * Wraps every HTTP request, with the name of the configured model that it goes to and the params that it carries. An
 * error from `send` has `unbilled: true` if the provider certainly did not bill. Any error of the meter's own ends the
 * call as it is.
 */
export type Meter = (model: string, send: () => Promise<ChatReply>, params: ModelParams) => Promise<ChatReply>;

export interface ChatOptions {
  /** Its reason is what the call throws. */
  signal: AbortSignal;
  /** From 1. It tells a quota that is used up from one that comes back. */
  attempt: number;
  meter?: Meter | undefined;
}

/** A model's failure is a value, so that what is thrown can only be the caller's own. */
type Failed = { failure: StepwellError; cause?: unknown };
type Outcome = { reply: ChatReply } | Failed;

/** The provider stopped for reasons of its own, and another attempt may finish. */
const BROKEN_OFF = ["error", "insufficient_system_resource"];
/** Models whose chat template is known to open the reasoning itself, so that only the closing tag comes. */
const STARTS_IN_REASONING = /deepseek-r1|qwq|thinking/i;

export class Gateway {
  readonly #models: Record<string, ModelSettings>;
  readonly #memory = new DowngradeMemory();
  readonly #windows = new ServerWindows();
  /** The models that have sent a closing tag with no opening one. */
  readonly #startInReasoning = new Set<string>();

  constructor(models: Record<string, ModelSettings>) {
    this.#models = models;
  }

  /** Throws `CONTEXT_OVERFLOW`, or `MODEL_FAILED`: as a `PassingFault` if another attempt may succeed. */
  async chat(request: ChatRequest, options: ChatOptions): Promise<ChatReply> {
    const failures: StepwellError[] = [];
    const tried = new Set<string>();
    let model: string | undefined = request.model;
    for (; model !== undefined && !tried.has(model); model = own(this.#models, model)?.failover) {
      tried.add(model);
      const outcome = await this.#ask({ ...request, model }, options);
      if ("reply" in outcome) return outcome.reply;
      if (outcome.failure.code === "CONTEXT_OVERFLOW") throw outcome.failure;
      failures.push(outcome.failure);
    }
    throw together(failures);
  }

  /** The window that prompts for this model must fit in, if its settings, its server or its preset give one. */
  windowOf(name: string): number | undefined {
    const settings = own(this.#models, name);
    return settings && (settings.contextTokens ?? this.#windows.of(name) ?? presetOf(settings).contextTokens);
  }

  takesPdfs(name: string): boolean {
    return takesPdfs(own(this.#models, name) ?? {});
  }

  /** For reserving a call's cost. All of a prompt may be written to the cache, so `input` is the dearer of the two. */
  priceOf(name: string): Price | undefined {
    const settings = own(this.#models, name);
    if (!settings?.price) return undefined;
    const { price } = settings;
    return { ...price, input: Math.max(price.input, cacheWritePrice(price, APIS[apisOf(settings)[0]])) };
  }

  /** How the request's schema would be sent now, given what the model's server has refused so far. */
  formatFor(request: ChatRequest): Format {
    return prepare(request, this.#endpointOf(request), this.#memory.recall(request)).request.format.type;
  }

  #endpointOf({ model }: ChatRequest): Endpoint {
    return endpointOf(model, own(this.#models, model));
  }

  /** Asks one model, and again with less whenever its server refuses something that the request can do without. */
  async #ask(request: ChatRequest, options: ChatOptions): Promise<Outcome> {
    const remembered = this.#memory.recall(request);
    const downgrades = new Set(remembered);
    const tried = new Set(remembered);
    for (let last: Downgrade | undefined; ; ) {
      const prepared = this.#prepare(request, downgrades);
      if ("failure" in prepared) return prepared;
      const outcome = await this.#send(request, prepared, options);
      if ("reply" in outcome) {
        // Only success shows that a refusal was read rightly.
        for (const one of downgrades) if (!remembered.has(one)) this.#memory.remember(request, one);
        if (!own(this.#models, request.model)?.contextTokens) await this.#windows.refresh(prepared.request.endpoint);
        return outcome;
      }
      if (!objectsToRequest(outcome.cause)) return outcome;
      // A relay may pass on the advice to use an API that it does not have itself.
      if (last === OTHER_API && outcome.cause.status === 404 && downgrades.delete(OTHER_API)) continue;
      last = downgradeFor(outcome.cause, prepared, tried);
      if (!last) return outcome;
      downgrades.add(last);
      tried.add(last);
    }
  }

  #prepare(request: ChatRequest, downgrades: ReadonlySet<Downgrade>): Prepared | Failed {
    try {
      const endpoint = this.#endpointOf(request);
      this.#checkWindow(request);
      return prepare(request, endpoint, downgrades);
    } catch (error) {
      if (hasCode(error, "MODEL_FAILED", "CONTEXT_OVERFLOW")) return { failure: error };
      throw error;
    }
  }

  #checkWindow(request: ChatRequest): void {
    const window = this.windowOf(request.model);
    if (window === undefined) return;
    const tokens = promptTokensOf(request);
    if (tokens <= window) return;
    throw new StepwellError(
      "CONTEXT_OVERFLOW",
      `The prompt has about ${tokens} tokens, and the model's window is ${window} (models.${request.model}.contextTokens).`,
    );
  }

  /** One HTTP request, through the meter and in sight of the observers. */
  async #send(request: ChatRequest, prepared: Prepared, options: ChatOptions): Promise<Outcome> {
    const { signal, attempt, meter = (_, send) => send() } = options;
    const { endpoint, params } = prepared.request;
    let failed: Failed | undefined;
    const send = (): Promise<ChatReply> => {
      const [draft, secrets] = [new Draft(), new Secrets(endpoint)];
      const closingTag = this.#startInReasoning.has(endpoint.name) || STARTS_IN_REASONING.test(endpoint.model);
      const live = new LiveAnswer(draft, { closingTag, json: request.output?.type === "object" });
      const reply = complete(request, prepared, secrets, draft, signal).then(
        (answer) => {
          if (splitReasoning(draft).wasOpenedInPrompt) this.#startInReasoning.add(endpoint.name);
          // An answer that was cut off before its closing tag is all reasoning.
          if (!closingTag || answer.finishReason !== "length") live.finish(answer.text);
          return answer;
        },
        (cause: unknown) => {
          signal.throwIfAborted();
          const isUnanswered = !draft.content && !draft.reasoning && draft.calls.length === 0;
          failed = { failure: classify(cause, { endpoint, secrets, attempt, isUnanswered }), cause };
          throw failed.failure;
        },
      );
      announce({ request, endpoint, params, draft: live, reply });
      return reply;
    };
    signal.throwIfAborted();
    try {
      return { reply: await meter(endpoint.name, send, params) };
    } catch (error) {
      if (failed && error === failed.failure) return failed;
      throw error;
    }
  }
}

async function complete(
  request: ChatRequest,
  prepared: Prepared,
  secrets: Secrets,
  draft: Draft,
  signal: AbortSignal,
): Promise<ChatReply> {
  try {
    await exchange(prepared, secrets, draft, signal);
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    const mistake = mistakeOf(error, secrets);
    // A router may follow an answer that reached its cap with an error that says only that.
    if (!mistake && draft.finishReason !== "length") throw error;
    draft.content ||= error.generation;
    return replyOf(request, prepared, draft, secrets, mistake);
  }
  if (BROKEN_OFF.includes(draft.finishReason)) throw new Error(`it broke off its answer (${draft.finishReason})`);
  return replyOf(request, prepared, draft, secrets);
}
