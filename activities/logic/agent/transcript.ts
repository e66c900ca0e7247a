/** An agent's conversation with its tools, as a chain of files. */

import { resolve, type ValueStore } from "../../../workflows/context/values.ts";
import type { FileRef } from "../../../workflows/contract/files.ts";
import type { Json } from "../../../workflows/contract/json.ts";
import { asText, excerpt } from "../../../workflows/contract/text.ts";
import type { CallResult, Miss } from "../../../workflows/engine/core/effects.ts";
import type { ChatReply, ProviderState, ToolCall } from "../answers/chat.ts";
import { countTokens, MESSAGE_TOKENS } from "../prompt/tokenizer.ts";

/** Of a longer result the transcript keeps the start, and a reference to the whole. */
const KEPT_CHARS = 64_000;
const JSON_STRING_OR_SPACES = /("(?:[^"\\]|\\.)*")| +/g;

/** One of the model's turns that called tools. Calls are numbered through the whole visit. */
export type Turn = {
  content: string;
  reasoning?: string;
  providerState?: ProviderState;
  calls: (ToolCall & { number: number })[];
  tokens: number;
};

export type Result = { number: number; text: string; tokens: number; whole?: Json; miss?: Miss };

/** What one model call added. `loaded` names the tools whose definitions it asked for. */
export type Link = { parent: FileRef | null; results: Result[]; turn?: Turn; loaded?: string[] };

export interface Transcript {
  turns: Turn[];
  results: Map<number, Result>;
  loaded: string[];
}

export async function readTranscript(head: FileRef | null, store: ValueStore): Promise<Transcript> {
  const links: Link[] = [];
  for (let ref = head; ref; ref = links.at(-1)?.parent ?? null) links.push((await store.get(ref)) as Link);
  links.reverse();
  return {
    turns: links.flatMap(({ turn }) => turn ?? []),
    results: new Map(links.flatMap(({ results }) => results).map((result) => [result.number, result])),
    loaded: links.flatMap(({ loaded }) => loaded ?? []),
  };
}

export function textResult(number: number, text: string): Result {
  return { number, text, tokens: countTokens(text) };
}

export function errorResult(number: number, error: string, miss?: Miss): Result {
  return { ...textResult(number, JSON.stringify({ error })), ...(miss && { miss }) };
}

export async function resultOf(outcome: CallResult, store: ValueStore): Promise<Result> {
  if ("error" in outcome) return errorResult(outcome.number, outcome.error, outcome.miss);
  const text = asText(await resolve(outcome.result, store));
  if (text.length <= KEPT_CHARS) return textResult(outcome.number, minified(text));
  return { ...textResult(outcome.number, excerpt(text, KEPT_CHARS)), whole: outcome.result };
}

/**
 * One line of JSON loses the spaces between its values. It is not written anew, which would round a long number. Text
 * of several lines stays as it is, since it may be a file that the model has to quote or edit.
 */
function minified(text: string): string {
  if (!/^[[{]/.test(text) || text.includes("\n")) return text;
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  return text.replace(JSON_STRING_OR_SPACES, "$1");
}

export function turnOf(
  { text: content, reasoning, providerState }: Pick<ChatReply, "text" | "reasoning" | "providerState">,
  calls: Turn["calls"],
): Turn {
  const tokens = countTokens(
    [content, reasoning, ...calls.flatMap((call) => [call.id, call.name, call.arguments])].join(" "),
  );
  return {
    content,
    ...(reasoning !== undefined && { reasoning }),
    ...(providerState && { providerState }),
    calls,
    tokens: tokens + MESSAGE_TOKENS * (1 + 2 * calls.length),
  };
}
