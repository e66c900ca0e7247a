import type { Usage } from "../../../workflows/contract/instance.ts";
import { ATTACHMENT_TOKENS, type ChatMessage, type ChatRequest, usageOf } from "../../logic/answers/chat.ts";
import { countTokens, MESSAGE_TOKENS } from "../../logic/prompt/tokenizer.ts";
import type { ChatApi } from "../apis/chat-api.ts";
import type { Draft } from "../apis/draft.ts";
import type { Endpoint } from "../endpoints/endpoint.ts";

export function promptTokensOf({ messages, tools }: ChatRequest): number {
  const definitions = tools?.length ? countTokens(JSON.stringify(tools)) : 0;
  return messages.reduce((sum, message) => sum + MESSAGE_TOKENS + tokensOf(message), definitions);
}

function tokensOf(message: ChatMessage): number {
  const text = countTokens(message.content);
  if (message.role === "user") return text + (message.attachments?.length ?? 0) * ATTACHMENT_TOKENS;
  if (message.role !== "assistant") return text;
  const calls = (message.toolCalls ?? []).map((call) => call.name + call.arguments);
  return text + countTokens([message.reasoning ?? "", ...calls].join(""));
}

/** For a million tokens that are written to the prompt cache. */
export function cacheWritePrice(price: NonNullable<Endpoint["price"]>, api: ChatApi): number {
  return price.cacheWrite ?? price.input * api.cacheWriteFactor;
}

/** What the provider reports. What it leaves out or gives as zero is counted here, so that no call is free. */
export function usageFor(request: ChatRequest, draft: Draft, price: Endpoint["price"], api: ChatApi): Usage {
  const input = draft.usage.input || promptTokensOf(request);
  const output =
    draft.usage.output ||
    tokensOf({ role: "assistant", content: draft.content, reasoning: draft.reasoning, toolCalls: draft.calls });
  const cached = Math.min(draft.usage.cacheRead, input);
  const written = Math.min(draft.usage.cacheWrite, input - cached);
  const usage = usageOf({ input, output, cached }, price);
  const surcharge = price ? (written * (cacheWritePrice(price, api) - price.input)) / 1e6 : 0;
  return { ...usage, cost: usage.cost + surcharge };
}
