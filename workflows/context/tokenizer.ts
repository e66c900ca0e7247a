/** Real token counts, for workers. The workflow never loads this: it has `tokens.ts`. */
import { countTokens as count } from "gpt-tokenizer/encoding/o200k_base";

/** The library takes quadratic time on one long run of letters, so long text is counted in pieces. */
const PIECE_CHARS = 1000;
const AS_PLAIN_TEXT = { disallowedSpecial: new Set<string>() };

/** By OpenAI's o200k vocabulary. Another provider counts somewhat differently. */
export function countTokens(text: string): number {
  let tokens = 0;
  for (let at = 0; at < text.length; at += PIECE_CHARS)
    tokens += count(text.slice(at, at + PIECE_CHARS), AS_PLAIN_TEXT);
  return tokens;
}
