/**
 * The part of an agent's conversation that goes into a prompt. Providers charge about a tenth for the start of a prompt
 * that they have seen before, so a message that has been sent stays as it is until room runs short. Then half of the
 * room is freed in one step, and the turns after it again only add to the end.
 */
import { resolve, resolvedBytes, type ValueStore } from "../../../workflows/context/values.ts";
import { asText, excerpt } from "../../../workflows/contract/text.ts";
import type { ChatMessage } from "../answers/chat.ts";
import { BYTES_PER_TOKEN } from "../prompt/tokenizer.ts";
import { errorResult, type Result, type Transcript, type Turn, textResult } from "./transcript.ts";

/** For the newest results to be read whole, a prompt may pass its budget by this many budgets. */
const EXTRA_BUDGETS = 3;
/** When the earlier turns no longer fit, they shrink to this share of the room that there is for them. */
const SHRUNK_SHARE = 0.5;
/** A turn that needs more than this share of the room is oversized. It may pass the room while it is the newest. */
const OVERSIZED_SHARE = 0.75;
/** Turns are summarized before any has to be left out: once they need this share of the room even with references. */
const CROWDED = { from: 0.8, downTo: 0.4, leastTurns: 3 };
const PREVIEW_CHARS = 60;
const NOTE_TOKENS = 30;

export interface Room {
  /** What the prompt's budget leaves for the conversation. */
  tokens: number;
  /** What it may take for the one turn in which the model first reads an oversized result. */
  mostTokens: number;
}

export interface Fitted {
  messages: ChatMessage[];
  tokens: number;
  /** The results that are shown in part, or not at all. */
  recallable: number[];
  /** How many of the oldest turns are left out. */
  dropped: number;
}

type Shown = Result & { isShortened?: true };
type Exchange = { turn: Turn; results: Shown[] };

/** `inBudget` and `inWindow` are what the prompt's budget and the model's window leave for the conversation. */
export function roomForTurns(inBudget: number, inWindow: number, budget: number): Room {
  return { tokens: Math.min(inBudget, inWindow), mostTokens: Math.min(inBudget + budget * EXTRA_BUDGETS, inWindow) };
}

/** A transcript holds only the start of a very long result. This reads the rest wherever it may fit. */
export async function withWholeResults(transcript: Transcript, room: Room, store: ValueStore): Promise<Transcript> {
  const results = new Map(transcript.results);
  for (const [at, exchange] of exchangesOf(transcript).entries()) {
    const most = at === transcript.turns.length - 1 ? room.mostTokens : room.tokens;
    for (const { number, tokens, whole } of exchange.results) {
      if (whole === undefined || tokens > most || resolvedBytes(whole) > most * BYTES_PER_TOKEN) continue;
      results.set(number, textResult(number, asText(await resolve(whole, store))));
    }
  }
  return { ...transcript, results };
}

/**
 * Nothing is remembered between turns. The conversation is gone through from its start, so each turn arrives at the
 * same steps as the turns before it did. The newest turn always stays, with as much of its results as fits.
 */
export function fitTranscript(transcript: Transcript, room: Room): Fitted {
  const kept: Exchange[] = [];
  const oversized = room.tokens * OVERSIZED_SHARE;
  for (const newest of exchangesOf(transcript)) {
    const needed = tokensOf([newest]);
    const forEarlier =
      needed <= oversized
        ? room.tokens - needed
        : Math.min(room.tokens, Math.max(room.tokens - oversized, room.mostTokens - needed));
    shrink(kept, forEarlier, oversized);
    kept.push(cutTo(newest, room.mostTokens - tokensOf(kept)));
  }
  const complete = new Set(
    kept.flatMap(({ results }) => results.filter(({ isShortened }) => !isShortened).map(({ number }) => number)),
  );
  return {
    messages: kept.flatMap(messagesOf),
    tokens: tokensOf(kept),
    recallable: [...transcript.results.keys()].filter((number) => !complete.has(number)),
    dropped: transcript.turns.length - kept.length,
  };
}

/** How many of the first turns should be summarized now, or 0. */
export function turnsToSummarize(transcript: Transcript, room: Room): number {
  const exchanges = exchangesOf(transcript);
  const newest = exchanges.pop();
  if (!newest) return 0;
  const earlier = exchanges.map(({ turn, results }) => ({ turn, results: results.map(referenceTo) }));
  const left = room.tokens - Math.min(tokensOf([newest]), room.tokens * OVERSIZED_SHARE);
  if (tokensOf(earlier) <= left * CROWDED.from) return 0;
  const turns = turnsBeyond(earlier, left * CROWDED.downTo);
  return turns >= CROWDED.leastTurns ? turns : 0;
}

function exchangesOf({ turns, results }: Transcript): Exchange[] {
  return turns.map((turn) => ({
    turn,
    results: turn.calls.map(({ number }) => results.get(number) ?? errorResult(number, "The call gave no result.")),
  }));
}

function tokensOf(exchanges: Exchange[]): number {
  let tokens = 0;
  for (const { turn, results } of exchanges) tokens += results.reduce((sum, each) => sum + each.tokens, turn.tokens);
  return tokens;
}

/**
 * Changes `earlier` if it does not fit, and stops at the first of these steps that is enough:
 * 1. The results of oversized turns become references, so that one huge result does not cost all the small ones.
 * 2. The oldest results become references.
 * 3. The oldest turns go, each with all its results, since a provider refuses a result without its call.
 */
function shrink(earlier: Exchange[], roomTokens: number, oversized: number): void {
  let tokens = tokensOf(earlier);
  const refer = (exchange: Exchange): void => {
    tokens -= tokensOf([exchange]);
    exchange.results = exchange.results.map(referenceTo);
    tokens += tokensOf([exchange]);
  };
  if (tokens <= roomTokens) return;
  for (const exchange of earlier) if (tokensOf([exchange]) > oversized) refer(exchange);
  if (tokens <= roomTokens) return;
  for (const exchange of earlier) if (tokens > roomTokens * SHRUNK_SHARE) refer(exchange);
  if (tokens <= roomTokens) return;
  earlier.splice(0, turnsBeyond(earlier, roomTokens * SHRUNK_SHARE));
}

/** How many of the first turns must go for the others to fit. */
function turnsBeyond(exchanges: Exchange[], roomTokens: number): number {
  let tokens = tokensOf(exchanges);
  let count = 0;
  for (const exchange of exchanges) {
    if (tokens <= roomTokens) break;
    tokens -= tokensOf([exchange]);
    count++;
  }
  return count;
}

/** Short results stay whole, and the long ones share what is left. */
function cutTo({ turn, results }: Exchange, roomTokens: number): Exchange {
  const cut = new Map<Shown, Shown>();
  let left = roomTokens - turn.tokens;
  for (const [at, result] of results.toSorted((a, b) => a.tokens - b.tokens).entries()) {
    const shown = shortened(result, left / (results.length - at));
    left -= shown.tokens;
    cut.set(result, shown);
  }
  return { turn, results: results.map((result) => cut.get(result) ?? result) };
}

function referenceTo(result: Shown): Shown {
  return shortened(result, 0);
}

/** The result itself if it fits, or is no longer than its reference would be. Otherwise its start, and how to read on. */
function shortened(result: Shown, mostTokens: number): Shown {
  const { number, text, tokens, whole } = result;
  if (whole === undefined && (tokens <= mostTokens || text.length <= 3 * PREVIEW_CHARS)) return result;
  // Tokens are not spread evenly over a text, so the first guess at a length may be too long.
  for (let chars = (text.length * (mostTokens - NOTE_TOKENS) * 0.9) / tokens; ; chars *= 0.7) {
    const isReference = chars <= PREVIEW_CHARS;
    const start = excerpt(text, isReference ? PREVIEW_CHARS : Math.floor(chars));
    const from = isReference ? "" : `, offset ${start.length - 1}`;
    const shown = textResult(number, `${start} [Shortened. Read more with recall, ref "result:${number}"${from}.]`);
    if (isReference || shown.tokens <= mostTokens) return { ...shown, isShortened: true };
  }
}

function messagesOf({ turn: { content, reasoning, providerState, calls }, results }: Exchange): ChatMessage[] {
  return [
    {
      role: "assistant",
      content,
      ...(reasoning !== undefined && { reasoning }),
      ...(providerState && { providerState }),
      toolCalls: calls.map(({ number, ...call }) => call),
    },
    ...calls.map(({ id }, at): ChatMessage => ({ role: "tool", toolCallId: id, content: results[at]?.text ?? "" })),
  ];
}
