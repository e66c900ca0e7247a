/** Which pieces of the layers go into a prompt. */

import type { Entry } from "../../../workflows/context/history.ts";
import { resolve, resolvedBytes, type ValueStore } from "../../../workflows/context/values.ts";
import { isEqual, isObject, type Json, jsonBytes } from "../../../workflows/contract/json.ts";
import { harmless, harmlessJson } from "./fence.ts";
import { historyPieces, type Piece, PRIORITY } from "./pieces.ts";
import { BYTES_PER_TOKEN, countTokens } from "./tokenizer.ts";

/** What each layer is sure of. Room that one does not use goes to the others. The order is that of the prompt. */
export const SHARES = { KNOWLEDGE: 0.15, PROCESS: 0.3, HISTORY: 0.25, WORKING: 0.3 } as const;
/** A value that the prompt quotes is not sent a second time, unless it is smaller than this. */
const REPEATED_BYTES = 200;
/** A step whose subject fills the budget still gets this share of it for the rest of its context. */
const LEAST_SHARE = 0.25;

export type Line = { text: string; tokens: number };

export interface Room {
  /** Tokens of the budget that the fixed parts of the prompt have left. */
  budget: number;
  /** The same of the model's window. */
  window: number;
  /** Of what the step's subject leaves of the budget, the share that the other pieces may take. */
  share: number;
}

export function wholeValue(piece: Piece, store: ValueStore): Promise<Json> {
  return piece.isResolved ? Promise.resolve(piece.value) : resolve(piece.value, store);
}

/** Undefined if nothing is left. */
function withoutQuoted(value: Json, quoted: Json[]): Json | undefined {
  if (quoted.some((one) => isEqual(one, value))) return undefined;
  if (!isObject(value) || quoted.length === 0) return value;
  const fields = Object.entries(value).map(([key, field]) => [key, withoutQuoted(field, quoted)] as const);
  return Object.fromEntries(fields.flatMap(([key, field]) => (field === undefined ? [] : [[key, field]])));
}

/** A piece that the prompt has quoted in full gets an empty line, so that it does not count as left out. */
function lineOf({ name, label = name, remark }: Piece, value: Json | undefined): Line {
  if (value === undefined) return { text: "", tokens: 0 };
  const text = `${harmless(label.replace(/\s+/g, " "))}: ${harmlessJson(value)}${remark ? ` ${harmless(remark)}` : ""}`;
  return { text, tokens: countTokens(text) + 1 };
}

/** HISTORY as a model reads it. */
export function historyLines(history: Entry[]): string[] {
  return historyPieces(history).map((piece) => lineOf(piece, piece.value).text);
}

/** `cited` are the values that the prompt itself quotes. */
export async function selectPieces(
  pieces: Piece[],
  room: Room,
  cited: Json[],
  store: ValueStore,
): Promise<Map<Piece, Line>> {
  const quoted = cited.filter((value) => jsonBytes(value) >= REPEATED_BYTES);
  const read = async (piece: Piece, mostTokens: number): Promise<Line | undefined> => {
    if (resolvedBytes(piece.value) > mostTokens * BYTES_PER_TOKEN + jsonBytes(quoted)) return undefined;
    const value = await wholeValue(piece, store);
    return lineOf(piece, piece.priority === PRIORITY.required ? value : withoutQuoted(value, quoted));
  };
  const chosen = new Map<Piece, Line>();
  let taken = 0;
  // The small ones go first, so that one field that is too large does not push out those beside it.
  const subjects = pieces
    .filter(({ priority }) => priority <= PRIORITY.subject)
    .sort((a, b) => a.priority - b.priority || resolvedBytes(a.value) - resolvedBytes(b.value));
  for (const piece of subjects) {
    const most = piece.priority === PRIORITY.required ? Number.POSITIVE_INFINITY : room.window - taken;
    const line = await read(piece, most);
    if (!line || (line.tokens > 0 && line.tokens > most)) continue;
    chosen.set(piece, line);
    taken += line.tokens;
  }

  const left = Math.min(Math.max(room.budget - taken, room.budget * LEAST_SHARE), room.window - taken) * room.share;
  const candidates: [Piece, Line][] = [];
  for (const piece of pieces.filter((one) => !subjects.includes(one)).sort((a, b) => a.priority - b.priority)) {
    const line = await read(piece, left);
    if (line) candidates.push([piece, line]);
  }
  // By priority: first within each layer's share, and then in whatever room is left.
  const used = { KNOWLEDGE: 0, PROCESS: 0, HISTORY: 0, WORKING: 0 };
  for (const isFirstPass of [true, false]) {
    for (const [piece, line] of candidates) {
      const free = left - used.KNOWLEDGE - used.PROCESS - used.HISTORY - used.WORKING;
      const most = isFirstPass ? Math.min(free, left * SHARES[piece.layer] - used[piece.layer]) : free;
      if (chosen.has(piece) || (line.tokens > 0 && line.tokens > most)) continue;
      chosen.set(piece, line);
      used[piece.layer] += line.tokens;
    }
  }
  return chosen;
}
