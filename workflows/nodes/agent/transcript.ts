/** An agent's conversation with its tools, as a chain of files, and the part of it that fits in a prompt. */
import { countTokens } from "../../context/tokenizer.ts";
import { resolve, type ValueStore } from "../../context/values.ts";
import type { FileRef } from "../../contract/files.ts";
import type { Json } from "../../contract/json.ts";
import { asText, excerpt } from "../../contract/text.ts";
import type { CallResult } from "../../engine/effects.ts";
import { type Form, formsOf } from "./ageing.ts";
import type { ChatMessage, ChatReply, ProviderState, ToolCall } from "./chat.ts";

/** Of a longer result the transcript keeps the start, and a reference to the whole. */
const KEPT_CHARS = 64_000;
const PREVIEW_CHARS = 60;
/** What a provider adds around each message. */
const MESSAGE_TOKENS = 4;

/** One of the model's turns that called tools. Calls are numbered through the whole visit. */
export type Turn = {
  content: string;
  reasoning?: string;
  providerState?: ProviderState;
  calls: (ToolCall & { number: number })[];
  tokens: number;
};

export type Result = { number: number; text: string; tokens: number; whole?: Json };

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

export function errorResult(number: number, error: string): Result {
  return textResult(number, JSON.stringify({ error }));
}

export async function resultOf(outcome: CallResult, store: ValueStore): Promise<Result> {
  if ("error" in outcome) return errorResult(outcome.number, outcome.error);
  const text = asText(await resolve(outcome.result, store));
  const kept = textResult(outcome.number, excerpt(text, KEPT_CHARS));
  return text.length > KEPT_CHARS ? { ...kept, whole: outcome.result } : kept;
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

export interface Fitted {
  messages: ChatMessage[];
  tokens: number;
  /** The results that are shown only as a reference or a digest, in part, or not at all. */
  recallable: number[];
  /** How many of the oldest turns are left out. */
  dropped: number;
}

type Shown = Result & Form;

/**
 * Results take the forms that their age gives them, whatever the room. If they do not fit, old ones turn into
 * references. If that is not enough the oldest turns go, each with all its results, since a provider refuses a result
 * without its call. The last turn always stays, with as much of its results as fits.
 */
export function fitTranscript({ turns, results }: Transcript, roomTokens: number): Fitted {
  const resultFor = (number: number): Result => results.get(number) ?? errorResult(number, "The call gave no result.");
  const forms = formsOf(
    turns.map(({ content, calls }) => ({
      content,
      calls: calls.map((call) => ({ ...call, result: resultFor(call.number) })),
    })),
    roomTokens,
  );
  const resultsOf = ({ calls }: Turn): Shown[] =>
    calls.map(({ number }) => ({ isComplete: true, ...resultFor(number), ...forms.get(number) }));
  const shown = new Map<number, Shown>();
  let room = roomTokens;
  const show = (result: Shown): void => {
    room -= result.tokens - (shown.get(result.number)?.tokens ?? 0);
    shown.set(result.number, result);
  };

  const last = turns.at(-1);
  const latest = last ? resultsOf(last).sort((a, b) => a.tokens - b.tokens) : [];
  room -= last?.tokens ?? 0;
  // The newest results may take three quarters, which leaves room to see what has been done before.
  let share = turns.length > 1 ? room * 0.75 : room;
  for (const [at, result] of latest.entries()) {
    const cut = shortened(result, share / (latest.length - at));
    share -= cut.tokens;
    show(cut);
  }

  let first = Math.max(0, turns.length - 1);
  for (const turn of turns.slice(0, -1).reverse()) {
    const references = resultsOf(turn).map((result) => shortened(result, 0));
    if (references.reduce((sum, { tokens }) => sum + tokens, turn.tokens) > room) break;
    room -= turn.tokens;
    references.forEach(show);
    first--;
  }
  for (const result of turns.slice(first, -1).reverse().flatMap(resultsOf)) {
    if (!result.whole && result.tokens - (shown.get(result.number)?.tokens ?? 0) <= room) show(result);
  }

  const messages = turns.slice(first).flatMap(({ content, reasoning, providerState, calls }): ChatMessage[] => [
    {
      role: "assistant",
      content,
      ...(reasoning !== undefined && { reasoning }),
      ...(providerState && { providerState }),
      toolCalls: calls.map(({ number, ...call }) => call),
    },
    ...calls.map(
      ({ id, number }): ChatMessage => ({ role: "tool", toolCallId: id, content: shown.get(number)?.text ?? "" }),
    ),
  ]);
  const recallable = [...results.keys()].filter((number) => !shown.get(number)?.isComplete);
  return { messages, tokens: roomTokens - room, recallable, dropped: first };
}

/**
 * The result itself if it fits, or is no longer than its reference would be. Otherwise its start, and how to read on.
 */
function shortened(result: Shown, mostTokens: number): Shown {
  const { number, text, tokens, whole } = result;
  if (!whole && (tokens <= mostTokens || text.length <= 3 * PREVIEW_CHARS)) return result;
  const start = excerpt(text, Math.max(PREVIEW_CHARS, Math.floor((text.length * (mostTokens - 30) * 0.9) / tokens)));
  const note = `[Shortened. Read more with recall, ref "result:${number}".]`;
  return { ...textResult(number, `${start} ${note}`), isComplete: false };
}
