/**
 * A room's memory: its exchanges, with the calls that were made in them. It shrinks as an agent's transcript does.
 * Nothing changes until room runs short, so providers' caches hold. Then half of the room is freed in one step: the
 * oldest results become references, and if that is not enough the oldest exchanges go. `recall` reaches all of it.
 */
import { offload, resolve, type ValueStore } from "../../../workflows/context/values.ts";
import type { FileRef } from "../../../workflows/contract/files.ts";
import { asText, excerpt } from "../../../workflows/contract/text.ts";
import type { ChatMessage } from "../answers/chat.ts";
import { harmless, oneMessage } from "../prompt/fence.ts";
import { countTokens, MESSAGE_TOKENS } from "../prompt/tokenizer.ts";
import type { Exchange, RememberedCall, RoomFile } from "./room-index.ts";

const SHRUNK_SHARE = 0.5;
const PREVIEW_CHARS = 60;

/** The exchanges that left the prompt in one step. `earlier` chains these files. */
type LeftOut = { earlier: FileRef | null; exchanges: Exchange[] };

export type Memory = Pick<RoomFile, "recent" | "leftOut" | "calls">;

/** By reference, how to read something whole. */
export type Recallable = Map<string, () => Promise<string>>;

export async function withExchange(
  memory: Memory,
  exchange: Exchange,
  roomTokens: number,
  store: ValueStore,
): Promise<Memory> {
  const sized = (one: Exchange): Exchange => ({ ...one, tokens: tokensOf(one, roomTokens) });
  const total = (all: Exchange[]): number =>
    all.reduce((sum, one) => sum + (one.tokens ?? tokensOf(one, roomTokens)), 0);
  const calls = (memory.calls ?? 0) + (exchange.calls?.length ?? 0);
  let newest = sized(exchange);
  for (let chars = 2 * roomTokens; total([newest]) > roomTokens && chars > PREVIEW_CHARS; chars /= 2)
    newest = sized(await withShortResults(exchange, chars, store));
  const earlier = [...memory.recent];
  const isOver = (share: number): boolean => total([...earlier, newest]) > roomTokens * share;
  const dropped: Exchange[] = [];
  if (isOver(1)) {
    for (const [at, one] of earlier.entries())
      if (one.calls && isOver(SHRUNK_SHARE)) earlier[at] = sized(await withShortResults(one, PREVIEW_CHARS, store));
    if (isOver(1)) while (earlier.length > 0 && isOver(SHRUNK_SHARE)) dropped.push(...earlier.splice(0, 1));
  }
  const file: LeftOut = { earlier: memory.leftOut ?? null, exchanges: dropped };
  return { recent: [...earlier, newest], calls, leftOut: dropped.length > 0 ? await store.put(file) : file.earlier };
}

async function withShortResults(exchange: Exchange, chars: number, store: ValueStore): Promise<Exchange> {
  const shorten = async (call: RememberedCall): Promise<RememberedCall> => {
    if (call.text.length <= chars + 2 * PREVIEW_CHARS) return call;
    return {
      ...call,
      text: excerpt(call.text, Math.floor(chars)),
      whole: call.whole ?? (await offload(call.text, store, 0)),
    };
  };
  return exchange.calls ? { ...exchange, calls: await Promise.all(exchange.calls.map(shorten)) } : exchange;
}

function tokensOf(exchange: Exchange, roomTokens: number): number {
  const messages = messagesOf(exchange, roomTokens);
  const calls = (exchange.calls ?? []).map(({ name, arguments: args }) => name + args);
  return (
    countTokens([...messages.map(({ content }) => content), ...calls].join(" ")) + MESSAGE_TOKENS * messages.length
  );
}

/** An exchange as turns of the chat. One message may take about a quarter of the room, which is `roomTokens` characters. */
export function messagesOf({ user, assistant, calls = [] }: Exchange, roomTokens: number): ChatMessage[] {
  // Some providers take only ids of nine letters and digits.
  const idOf = (number: number): string => `e${String(number).padStart(8, "0")}`;
  return [
    { role: "user", content: harmless(excerpt(user, Math.floor(roomTokens))) },
    ...calls.flatMap(({ number, name, arguments: args, text, whole }): ChatMessage[] => [
      { role: "assistant", content: "", toolCalls: [{ id: idOf(number), name, arguments: args }] },
      {
        role: "tool",
        toolCallId: idOf(number),
        content: oneMessage(
          whole === undefined ? text : `${text} [Shortened. Read more with recall, ref "earlier:${number}".]`,
        ),
      },
    ]),
    { role: "assistant", content: harmless(excerpt(assistant, Math.floor(roomTokens))) },
  ];
}

/** What `recall` can read of a room: each shortened result, and as "talk" all that has left the prompt. */
export function recallable({ recent, leftOut }: Memory, store: ValueStore): Recallable {
  const view: Recallable = new Map();
  const readAll = async (): Promise<string> => {
    const parts: string[][] = [];
    for (let ref = leftOut ?? null; ref; ref = ((await store.get(ref)) as LeftOut).earlier)
      parts.unshift(await linesLeftOut(ref, store));
    return parts.flat().join("\n");
  };
  if (leftOut) view.set("talk", readAll);
  for (const call of recent.flatMap(({ calls = [] }) => calls))
    if (call.whole !== undefined) view.set(`earlier:${call.number}`, () => wholeResult(call, store));
  return view;
}

async function wholeResult({ text, whole }: RememberedCall, store: ValueStore): Promise<string> {
  return whole === undefined ? text : asText(await resolve(whole, store));
}

/** One file of exchanges that have left the prompt, as lines of text. */
export async function linesLeftOut(ref: FileRef, store: ValueStore): Promise<string[]> {
  const lines: string[] = [];
  for (const { user, assistant, calls = [] } of ((await store.get(ref)) as LeftOut).exchanges) {
    lines.push(`user: ${user}`);
    for (const call of calls) lines.push(`${call.name}(${call.arguments}): ${await wholeResult(call, store)}`);
    lines.push(`assistant: ${assistant}`);
  }
  return lines;
}
