/** Turns what a provider sent into a reply. */
import { randomBytes } from "node:crypto";
import type { ChatReply, ChatRequest, ToolCall } from "../../logic/answers/chat.ts";
import type { Draft } from "../apis/draft.ts";
import type { Secrets } from "../endpoints/secrets.ts";
import { CLOSING_TAG, splitReasoning } from "./reasoning-tags.ts";
import type { Prepared } from "./request.ts";
import { usageFor } from "./usage.ts";

/** `refused` is the provider's objection to what the model wrote, if it made one. */
export function replyOf(
  request: ChatRequest,
  { api, request: { endpoint }, stateOwner }: Prepared,
  draft: Draft,
  secrets: Secrets,
  refused?: string,
): ChatReply {
  const { text, reasoning } = splitReasoning(draft);
  const mistake = refused ?? mistakeIn(draft);
  const confidence = confidenceOf(draft.tokens, text);
  const calls = mistake ? [] : callsOf(request, draft);
  return {
    text: secrets.outOfAnswer(text),
    ...(reasoning && { reasoning: secrets.outOfAnswer(reasoning) }),
    toolCalls: calls.map((call) => ({ ...call, arguments: secrets.outOfAnswer(call.arguments) })),
    ...(draft.state && !mistake && { providerState: { owner: stateOwner, ...draft.state } }),
    finishReason: draft.finishReason || (refused ? "error" : "none"),
    ...(mistake && { mistake: secrets.outOfAnswer(mistake) }),
    ...(confidence !== undefined && { confidence }),
    model: draft.model || endpoint.model,
    usage: usageFor(request, draft, endpoint.price, api),
  };
}

function mistakeIn({ mistake, calls, finishReason }: Draft): string | undefined {
  if (mistake) return mistake;
  if (calls.some(({ name }) => name === "")) return "A tool call has no name.";
  return finishReason === "tool_calls" && calls.length === 0 ? "The tool call could not be read." : undefined;
}

function confidenceOf(tokens: Draft["tokens"], text: string): number | undefined {
  const closing = CLOSING_TAG.test(text) ? null : CLOSING_TAG.exec(tokens.map(({ token }) => token).join(""));
  const answerAt = closing ? closing.index + closing[0].length : 0;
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
