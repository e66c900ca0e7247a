/** What a request gives up, or does otherwise, once a server has refused it. An API adds its own. */
import { LRUCache } from "lru-cache";
import { hashOf } from "../../../workflows/contract/hash.ts";
import type { ChatRequest } from "../../logic/answers/chat.ts";
import type { Downgrade } from "../apis/chat-api.ts";
import { isUnexplained } from "./failures.ts";
import type { ProviderError } from "./provider-error.ts";
import type { Prepared } from "./request.ts";

const REMEMBERED = 1000;
/** After this long a feature is tried again, since the server may have been upgraded. */
const REMEMBERED_MS = 3_600_000;
/** "Function tools with reasoning_effort are not supported ... use /v1/responses", or a model that only that API has. */
const NEEDS_RESPONSES = /v1\/responses|responses api|tools with reasoning/i;
const ABOUT_FORMAT =
  /response.?format|text\.format|output_config\.format|schema|grammar|structured output|json.(object|mode)/i;

export const OTHER_API: Downgrade = {
  refusal: NEEDS_RESPONSES,
  applies: (_, { endpoint }) => endpoint.apis[0] === "chat" && endpoint.apis.length > 1,
  scope: "model",
};
/** The only way to have tools where the other API cannot be used. An effort that somebody has set is never overruled. */
export const NO_EFFORT: Downgrade = {
  refusal: NEEDS_RESPONSES,
  applies: (body, { tools, params }) => tools.length > 0 && !params.reasoningEffort && !("reasoning_effort" in body),
  scope: "model",
};
/** A signature can be bound to all that came before it, so it fails once old turns have been shortened. */
export const NO_PROVIDER_STATE: Downgrade = {
  refusal: /signature|thinking.{0,40}block|encrypted.content|item.{0,80}('reasoning'|not found)/i,
  applies: (_, { messages }) => messages.some((message) => "providerState" in message),
  scope: "request",
};
/** No wording tells a server that takes no schema from one that dislikes this schema, so neither spreads to others. */
export const NO_SCHEMA: Downgrade = {
  refusal: ABOUT_FORMAT,
  applies: (_, { format }) => format.type === "schema",
  scope: "schema",
};
export const NO_JSON_MODE: Downgrade = {
  refusal: ABOUT_FORMAT,
  applies: (_, { format }) => format.type === "json",
  scope: "schema",
};
export const NO_LOGPROBS: Downgrade = { refusal: /logprobs/i, applies: (_, { logprobs }) => logprobs, scope: "model" };

/** One that may get past a provider's refusal, among those not yet tried. */
export function downgradeFor(
  error: ProviderError,
  { api, body, request }: Prepared,
  tried: ReadonlySet<Downgrade>,
): Downgrade | undefined {
  const all = [OTHER_API, NO_EFFORT, NO_SCHEMA, NO_JSON_MODE, NO_LOGPROBS, ...api.downgrades, NO_PROVIDER_STATE];
  const open = all.filter((one) => !tried.has(one) && one.applies(body, request));
  const named = open.find(({ refusal }) => refusal.test(error.words));
  // A schema can be refused in any words, such as "Invalid argument".
  return named ?? (isUnexplained(error) ? open.find(({ scope }) => scope === "schema") : undefined);
}

/** Spares later calls the refused request. Each worker has its own. */
export class DowngradeMemory {
  readonly #known = new LRUCache<string, Downgrade[]>({ max: REMEMBERED, ttl: REMEMBERED_MS });

  recall(request: ChatRequest): Set<Downgrade> {
    return new Set((["model", "schema"] as const).flatMap((scope) => this.#known.get(keyOf(request, scope)) ?? []));
  }

  remember(request: ChatRequest, downgrade: Downgrade): void {
    if (downgrade.scope === "request") return;
    const key = keyOf(request, downgrade.scope);
    this.#known.set(key, [...new Set([...(this.#known.get(key) ?? []), downgrade])]);
  }
}

/** Some servers refuse a feature only together with tools, and the params can decide which API is used. */
function keyOf({ model, tools, output, params }: ChatRequest, scope: Downgrade["scope"]): string {
  return JSON.stringify([model, Boolean(tools?.length), params, scope, scope === "schema" && hashOf(output ?? {})]);
}
