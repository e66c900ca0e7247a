import type { ChatReply } from "../../../activities/logic/answers/chat.ts";
import { isObject, type Json } from "../../../workflows/contract/json.ts";
import { asText } from "../../../workflows/contract/text.ts";

/** What a script gives as `{ $reply }` to answer with more than text. */
export type ScriptedReply = {
  content?: Json;
  reasoning?: string;
  /** `arguments` that are a string go out unchanged, so they may be malformed. */
  toolCalls?: { name: string; arguments?: Json; id?: string }[];
  finishReason?: string;
  /** Sent only to a request that asks for them. */
  logprobs?: number[];
};

export type Scripted = Pick<ChatReply, "text" | "reasoning" | "toolCalls" | "finishReason"> &
  Pick<ScriptedReply, "logprobs">;

/** Anything but a string or `{ $reply }` is answered as its JSON. */
export function scriptedReply(given: Json, nextId: () => string): Scripted {
  const reply: ScriptedReply = isObject(given) && isObject(given.$reply) ? given.$reply : { content: given };
  const { content = "", reasoning, toolCalls = [], finishReason, logprobs } = reply;
  return {
    text: asText(content),
    reasoning,
    toolCalls: toolCalls.map(({ id = nextId(), name, arguments: args = {} }) => ({
      id,
      name,
      arguments: asText(args),
    })),
    finishReason: finishReason ?? (toolCalls.length > 0 ? "tool_calls" : "stop"),
    logprobs,
  };
}
