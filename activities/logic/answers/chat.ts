/** A request to a model and its reply, in one form for every provider. The gateway translates both ways. */
import { hashOf } from "../../../workflows/contract/hash.ts";
import type { Usage } from "../../../workflows/contract/instance.ts";
import type { JsonObject } from "../../../workflows/contract/json.ts";
import type { ModelParams } from "../../../workflows/definition/common/model-params.ts";

/** `arguments` is the text that the model wrote, which may not be JSON. `id` is unique within its reply. */
export type ToolCall = { id: string; name: string; arguments: string };

/** An image or a PDF. A text file goes into the message itself. */
export type Attachment = { name: string; mediaType: string; base64: string };

/** What an image or a PDF takes depends on the provider. This stands for it until the provider has said. */
export const ATTACHMENT_TOKENS = 1500;

/**
 * What a provider wants back with an assistant's turn, unchanged: signed thinking, encrypted reasoning or thought
 * signatures. Only the API that wrote it reads it.
 */
export type ProviderState = JsonObject;

export type ChatMessage =
  | { role: "system"; content: string }
  | { role: "user"; content: string; attachments?: Attachment[] }
  | { role: "assistant"; content: string; reasoning?: string; toolCalls?: ToolCall[]; providerState?: ProviderState }
  | { role: "tool"; content: string; toolCallId: string };

export function attachmentsIn(messages: ChatMessage[]): Attachment[] {
  return messages.flatMap((message) => (message.role === "user" && message.attachments) || []);
}

/** `name` is in the form that `wireName` gives, so that a model meets one name in its tools and in its prompt. */
export type ToolSpec = { name: string; description: string; parameters: JsonObject };

/** Providers allow 64 ASCII letters, digits, `_` and `-`. */
export function wireName(name: string): string {
  return /^[\w-]{1,64}$/.test(name)
    ? name
    : `${name.replace(/[^\w-]+/g, "_").slice(0, 50)}_${hashOf(name).slice(0, 8)}`;
}

export interface ChatRequest {
  /** A name from the configuration. */
  model: string;
  messages: ChatMessage[];
  /** The schema of the answer. The prompt states it too. */
  output?: JsonObject | undefined;
  tools?: ToolSpec[] | undefined;
  maxTokens?: number | undefined;
  logprobs?: boolean | undefined;
  /** The answer's `text` is said to a conversation's user, who may watch it being written. */
  isReply?: boolean | undefined;
  /** The node's own, which are laid over the model's. */
  params?: ModelParams | undefined;
}

export interface ChatReply {
  text: string;
  reasoning?: string;
  toolCalls: ToolCall[];
  providerState?: ProviderState;
  /** In the words of Chat Completions, or else the provider's own. Only `stop` and `tool_calls` are success. */
  finishReason: string;
  /** The provider refused what the model wrote, such as a malformed tool call. That goes back to the model. */
  mistake?: string;
  /** The geometric mean of the answer's token probabilities, where the provider gives them. */
  confidence?: number;
  /** The provider's name for the model that answered. */
  model: string;
  usage: Usage;
}

/** For a million tokens. `cachedInput` defaults to `input`. */
export type Price = { input: number; output: number; cachedInput?: number | undefined };

/** The usage of one call. `cachedTokens` are among `inputTokens`. */
export function usageOf(
  tokens: { input: number; output: number; cached?: number },
  price: Price = { input: 0, output: 0 },
): Usage {
  const { input, output, cached = 0 } = tokens;
  const cost =
    ((input - cached) * price.input + cached * (price.cachedInput ?? price.input) + output * price.output) / 1e6;
  return { calls: 1, inputTokens: input, cachedTokens: cached, outputTokens: output, cost };
}
