import { countTokens } from "../../../workflows/context/tokenizer.ts";
import type { Usage } from "../../../workflows/contract/instance.ts";
import {
  ATTACHMENT_TOKENS,
  type ChatMessage,
  type ChatRequest,
  type Price,
  usageOf,
} from "../../../workflows/nodes/agent/chat.ts";
import type { Draft } from "./draft.ts";
import { numberAt } from "./fields.ts";

/** The role and the marks that a chat template puts around a message. */
const MESSAGE_TOKENS = 4;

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

/** What the provider reports. What it leaves out or gives as zero is counted here, so that no call is free. */
export function usageFor(request: ChatRequest, draft: Draft, price: Price | undefined): Usage {
  const given = (...path: string[]): number => Math.max(0, Math.round(numberAt(draft.usage, ...path) ?? 0));
  const input = given("prompt_tokens") || promptTokensOf(request);
  // Some providers bill for reasoning but show it only in the total.
  const beyondPrompt = given("prompt_tokens") && given("total_tokens") - input;
  const output =
    Math.max(given("completion_tokens"), beyondPrompt) ||
    tokensOf({ role: "assistant", content: draft.content, reasoning: draft.reasoning, toolCalls: draft.calls });
  const cached = given("prompt_tokens_details", "cached_tokens") || given("prompt_cache_hit_tokens");
  return usageOf({ input, output, cached: Math.min(cached, input) }, price);
}
