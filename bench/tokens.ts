import { countTokens } from "../activities/logic/prompt/tokenizer.ts";

/** What a chat template adds around each message. */
const MESSAGE_TOKENS = 4;

export function tokensOf(messages: string[]): number {
  return messages.reduce((sum, text) => sum + countTokens(text) + MESSAGE_TOKENS, 0);
}
