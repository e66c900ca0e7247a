/** How the text of an instance or a task becomes the words that a search compares. Stored words go stale if this changes. */
import { isValueRef } from "../../workflows/contract/files.ts";
import { isObject, type Json } from "../../workflows/contract/json.ts";
import { runsOf } from "../logic/knowledge/words.ts";

const WORD_CHARS = 40;
const MOST_CHARS = 100_000;
const MOST_WORDS = 10_000;

const UNSPACED = String.raw`\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
/** Digits stand apart from letters, so that 0042 finds CLM0042. */
const PIECE = new RegExp(String.raw`(?<unspaced>[${UNSPACED}]+)|\p{N}+|[^\p{N}${UNSPACED}]+`, "gu");

/** Each word is stored with the weight of its source, so that a search can leave out what the caller may not see. */
export const WEIGHTS = { input: "A", name: "B", index: "C" } as const;
type Weight = (typeof WEIGHTS)[keyof typeof WEIGHTS];

function piecesOf(text: string): { chars: string[]; isUnspaced: boolean }[] {
  return runsOf(text.slice(0, MOST_CHARS)).flatMap((run) =>
    Array.from(run.matchAll(PIECE), (match) => ({
      chars: [...match[0]],
      isUnspaced: match.groups?.unspaced !== undefined,
    })),
  );
}

const pairsOf = (chars: string[]): string[] => chars.slice(1).map((char, at) => chars[at] + char);
const wordOf = (chars: string[]): string => chars.slice(0, WORD_CHARS).join("");

/** The values in it, without their keys. Of a file, only its name. */
function textsIn(value: Json | undefined): string[] {
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  if (typeof value !== "object" || value === null || isValueRef(value)) return [];
  if (isObject(value) && typeof value.$file === "string") return value.$file.split("/").slice(-1);
  return Object.values(value).flatMap(textsIn);
}

/** A `tsvector`. Where a script has no spaces, every character and every pair is a word, so any part of it is found. */
export function vectorOf(value: Json | undefined, weight: Weight): string {
  // Short fields go first, so that a long text cannot crowd a name or a number out.
  const texts = textsIn(value).sort((a, b) => a.length - b.length);
  const words = piecesOf(texts.join(" ")).flatMap(({ chars, isUnspaced }) =>
    isUnspaced ? [...chars, ...pairsOf(chars)] : wordOf(chars),
  );
  // A word has only letters, digits and marks, so it needs no escaping.
  return [...new Set(words)]
    .slice(0, MOST_WORDS)
    .map((word) => `'${word}':1${weight}`)
    .join(" ");
}

/** A `tsquery` for all the words, of which the last may be unfinished. Undefined if the text has none. */
export function queryOf(text: string, weights: readonly Weight[] = []): string | undefined {
  const pieces = piecesOf(text);
  const terms = pieces.flatMap(({ chars, isUnspaced }, at) => {
    const label = (!isUnspaced && at === pieces.length - 1 ? "*" : "") + weights.join("");
    const words = isUnspaced && chars.length > 1 ? pairsOf(chars) : [wordOf(chars)];
    return words.map((word) => `'${word}'${label && `:${label}`}`);
  });
  return [...new Set(terms)].join(" & ") || undefined;
}
