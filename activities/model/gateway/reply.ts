/** Turns what a provider sent into a reply. */
import { randomBytes } from "node:crypto";
import type { ChatReply, ChatRequest, ToolCall } from "../../../workflows/nodes/agent/chat.ts";
import type { Draft } from "./draft.ts";
import type { Endpoint } from "./endpoint.ts";
import { parsed } from "./fields.ts";
import { usageFor } from "./usage.ts";

const OPEN = "<think>";
const CLOSE = "</think>";

/** `refused` is the provider's complaint about what the model wrote, if it made one. */
export function replyOf(request: ChatRequest, endpoint: Endpoint, draft: Draft, refused?: string): ChatReply {
  const { text, reasoning } = withoutThinking(draft);
  const mistake = refused ?? mistakeIn(draft);
  const confidence = confidenceOf(draft.tokens, text);
  return {
    text,
    ...(reasoning && { reasoning }),
    toolCalls: mistake ? [] : callsOf(request, draft),
    finishReason: draft.finishReason || (refused ? "error" : "none"),
    ...(mistake && { mistake }),
    ...(confidence !== undefined && { confidence }),
    model: draft.model || endpoint.model,
    usage: usageFor(request, draft, endpoint.price),
  };
}

function mistakeIn({ refusal, calls, finishReason }: Draft): string | undefined {
  if (refusal) return `The answer was a refusal: ${refusal}`;
  if (calls.some(({ name }) => name === "")) return "A tool call has no name.";
  return finishReason === "tool_calls" && calls.length === 0 ? "The tool call could not be read." : undefined;
}

/** A server with no reasoning parser leaves the tags in the text. The opening one may have been part of the prompt. */
function withoutThinking({ content, reasoning }: Draft): { text: string; reasoning: string } {
  const isOpen = content.trimStart().startsWith(OPEN);
  const end = content.indexOf(CLOSE);
  const isOnlyClosed = end >= 0 && !reasoning && !content.includes(OPEN) && parsed(content) === undefined;
  if (!isOpen && !isOnlyClosed) return { text: content, reasoning };
  const thought = (end < 0 ? content : content.slice(0, end)).replace(OPEN, "").trim();
  return { text: end < 0 ? "" : content.slice(end + CLOSE.length).trimStart(), reasoning: reasoning + thought };
}

function confidenceOf(tokens: Draft["tokens"], text: string): number | undefined {
  const end = text.includes(CLOSE) ? -1 : tokens.reduce((all, { token }) => all + token, "").indexOf(CLOSE);
  const answerAt = end < 0 ? 0 : end + CLOSE.length;
  let [at, sum, count] = [0, 0, 0];
  for (const { token, logprob } of tokens) {
    if (at >= answerAt) [sum, count] = [sum + logprob, count + 1];
    at += token.length;
  }
  return count === 0 ? undefined : Math.min(1, Math.exp(sum / count));
}

/** Ids are unique in the whole conversation, since a provider matches results to calls by them. */
function callsOf({ messages }: ChatRequest, { calls }: Draft): ToolCall[] {
  if (calls.length === 0) return [];
  const earlier = messages.flatMap((message) => (message.role === "assistant" && message.toolCalls) || []);
  const taken = new Set(["", ...earlier.map(({ id }) => id)]);
  return calls.map((call) => {
    // Nine letters and digits are the only form that every provider takes back.
    const id = taken.has(call.id) ? randomBytes(5).toString("hex").slice(1) : call.id;
    taken.add(id);
    return { id, name: call.name, arguments: call.arguments.trim() ? call.arguments : "{}" };
  });
}
