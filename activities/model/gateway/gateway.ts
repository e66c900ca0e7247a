/** Chat calls to any OpenAI-compatible API. It needs no activity context. */
import type { ModelSettings } from "../../../infra/config/model.ts";
import { hasCode, StepwellError } from "../../../workflows/contract/errors.ts";
import { type JsonObject, own } from "../../../workflows/contract/json.ts";
import type { ChatReply, ChatRequest, Price } from "../../../workflows/nodes/agent/chat.ts";
import { Complaint } from "./complaint.ts";
import { type Concession, ConcessionMemory, concessionFor } from "./concessions.ts";
import { Draft } from "./draft.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import { classify, mistakeOf, objectsToRequest, together } from "./failures.ts";
import { textAt } from "./fields.ts";
import { announce } from "./observers.ts";
import { type Format, presetOf } from "./presets.ts";
import { replyOf } from "./reply.ts";
import { bodyOf } from "./request.ts";
import { exchange } from "./transport.ts";
import { promptTokensOf } from "./usage.ts";

/**
 * Wraps every HTTP request, with the name of the configured model that it goes to. An error from `send` has
 * `unbilled: true` if the provider certainly did not bill. Any error of the meter's own ends the call as it is.
 */
export type Meter = (model: string, send: () => Promise<ChatReply>) => Promise<ChatReply>;

export interface ChatOptions {
  /** Its reason is what the call throws. */
  signal: AbortSignal;
  /** From 1. It tells a quota that is used up from one that comes back. */
  attempt: number;
  meter?: Meter | undefined;
}

/** A model's failure is a value, so that what is thrown can only be the caller's own. */
type Outcome = { reply: ChatReply } | { failure: StepwellError; cause?: unknown };

/** The provider stopped for reasons of its own, and another attempt may finish. */
const BROKEN_OFF = ["error", "insufficient_system_resource"];

export class Gateway {
  readonly #models: Record<string, ModelSettings>;
  readonly #memory = new ConcessionMemory();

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

  /** The window that prompts for this model must fit in, if its settings or its preset give one. */
  windowOf(name: string): number | undefined {
    const settings = own(this.#models, name);
    return settings && (settings.contextTokens ?? presetOf(settings).contextTokens);
  }

  priceOf(name: string): Price | undefined {
    return own(this.#models, name)?.price;
  }

  /** How the request's schema would be sent now, given what the model's server has refused so far. */
  formatFor(request: ChatRequest): Format {
    const endpoint = endpointOf(request.model, own(this.#models, request.model));
    const type = textAt(bodyOf(request, endpoint, this.#memory.recall(request)), "response_format", "type");
    return type === "json_schema" ? "schema" : type === "json_object" ? "json" : "prompt";
  }

  /** Asks one model, and again with less whenever its server refuses something that the request can do without. */
  async #ask(request: ChatRequest, options: ChatOptions): Promise<Outcome> {
    let endpoint: Endpoint;
    try {
      endpoint = endpointOf(request.model, own(this.#models, request.model));
      this.#checkWindow(request);
    } catch (error) {
      if (hasCode(error, "MODEL_FAILED", "CONTEXT_OVERFLOW")) return { failure: error };
      throw error;
    }
    const concessions = this.#memory.recall(request);
    const learnt = new Map<Concession, string>();
    for (;;) {
      const body = bodyOf(request, endpoint, concessions);
      const outcome = await metered(request, endpoint, body, options);
      if ("reply" in outcome) {
        // Only success shows that the complaint was read rightly.
        for (const [concession, complaint] of learnt) this.#memory.remember(request, concession, complaint);
        return outcome;
      }
      const complaint = objectsToRequest(outcome.cause) ? outcome.cause.words : "";
      const concession = concessionFor(complaint, body, concessions);
      if (!concession) return outcome;
      concessions.add(concession);
      learnt.set(concession, complaint);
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
}

async function metered(
  request: ChatRequest,
  endpoint: Endpoint,
  body: JsonObject,
  { signal, attempt, meter = (_, send) => send() }: ChatOptions,
): Promise<Outcome> {
  let failed: Extract<Outcome, { failure: unknown }> | undefined;
  const send = (): Promise<ChatReply> => {
    const draft = new Draft();
    const reply = complete(request, endpoint, body, draft, signal).catch((cause: unknown) => {
      signal.throwIfAborted();
      failed = { failure: classify(cause, endpoint, attempt), cause };
      throw failed.failure;
    });
    announce({ request, endpoint, draft, reply });
    return reply;
  };
  signal.throwIfAborted();
  try {
    return { reply: await meter(endpoint.name, send) };
  } catch (error) {
    if (failed && error === failed.failure) return failed;
    throw error;
  }
}

async function complete(
  request: ChatRequest,
  endpoint: Endpoint,
  body: JsonObject,
  draft: Draft,
  signal: AbortSignal,
): Promise<ChatReply> {
  try {
    await exchange(endpoint, body, draft, signal);
  } catch (error) {
    if (!(error instanceof Complaint)) throw error;
    const mistake = mistakeOf(error, endpoint);
    // A router may follow an answer that reached its cap with an error that says only that.
    if (!mistake && draft.finishReason !== "length") throw error;
    draft.content ||= error.generation;
    return replyOf(request, endpoint, draft, mistake);
  }
  if (BROKEN_OFF.includes(draft.finishReason)) throw new Error(`it broke off its answer (${draft.finishReason})`);
  return replyOf(request, endpoint, draft);
}
