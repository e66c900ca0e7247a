/** Real token counts, for workers. The workflow never loads this: it has `estimateTokens`. */
import { createRequire } from "node:module";
import { LRUCache } from "lru-cache";

/** A token is rarely more than this many bytes. So a stored value can be known not to fit without being read. */
export const BYTES_PER_TOKEN = 8;
/** The role and the marks that a chat template puts around a message. */
export const MESSAGE_TOKENS = 4;

/** The library takes quadratic time on one long run of letters, so long text is counted in pieces. */
const PIECE_CHARS = 2000;
const CACHED_CHARS = 8_000_000;
const AS_PLAIN_TEXT = { disallowedSpecial: new Set<string>() };

type Vocabulary = typeof import("gpt-tokenizer/encoding/o200k_base");
let vocabulary: Vocabulary | undefined;

/** The vocabulary is loaded on first use. That takes a moment, which most commands and workers need not spend. */
function count(text: string, options: typeof AS_PLAIN_TEXT): number {
  vocabulary ??= createRequire(import.meta.url)("gpt-tokenizer/encoding/o200k_base") as Vocabulary;
  return vocabulary.countTokens(text, options);
}

/** Most of a prompt was in the previous one too. */
const counted = new LRUCache<string, number>({ maxSize: CACHED_CHARS, sizeCalculation: (_, text) => text.length + 50 });

/** By OpenAI's o200k vocabulary. Another provider counts somewhat differently. */
export function countTokens(text: string): number {
  let tokens = counted.get(text);
  if (tokens !== undefined) return tokens;
  tokens = 0;
  for (let at = 0; at < text.length; at += PIECE_CHARS)
    tokens += count(text.slice(at, at + PIECE_CHARS), AS_PLAIN_TEXT);
  counted.set(text, tokens);
  return tokens;
}
