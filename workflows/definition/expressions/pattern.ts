/** Regular expressions as CEL defines them. RE2 never backtracks, so no text can make a match run away. */
import { RE2JS } from "re2js";

const LONGEST_PATTERN = 2000;
const CACHED_PATTERNS = 20;
const cache = new Map<string, RE2JS>();

/** Throws for a pattern that RE2 does not take. */
export function patternOf(source: string): RE2JS {
  if (source.length > LONGEST_PATTERN) throw new Error(`a pattern may have ${LONGEST_PATTERN} characters at most`);
  const pattern = cache.get(source) ?? RE2JS.compile(RE2JS.translateRegExp(source));
  if (cache.size >= CACHED_PATTERNS) cache.clear();
  cache.set(source, pattern);
  return pattern;
}

/** RE2's `\s` is ASCII only. */
const SPACES = String.raw`\t-\r\p{Zs}\x{2028}\x{2029}\x{feff}`;
const ESCAPE_OR_CLASS = /\\[\s\S]|\[(?:\\[\s\S]|[^\\\]])*\]|\./g;
const IN_JAVASCRIPT: Record<string, string> = {
  "\\s": `[${SPACES}]`,
  "\\S": `[^${SPACES}]`,
  ".": String.raw`[^\n\r\x{2028}\x{2029}]`,
};

/**
 * A JSON Schema's `pattern`, which is JavaScript's. RE2 runs it, unless it has what RE2 lacks, such as a look-ahead or a
 * back-reference.
 */
export function schemaPattern(source: string, flags: string): { test(text: string): boolean; toString(): string } {
  const native = new RegExp(source, flags);
  const translate = (piece: string): string => {
    if (!piece.startsWith("[")) return IN_JAVASCRIPT[piece] ?? piece;
    if (piece === "[\\s\\S]") return piece;
    if (/^\[\^?\]|\\S|\[:/.test(piece)) throw new Error("RE2 would read this class otherwise");
    return piece.replace(/\\[\s\S]/g, (escaped) => (escaped === "\\s" ? SPACES : escaped));
  };
  try {
    const pattern = patternOf(source.replace(ESCAPE_OR_CLASS, translate));
    // The validator tells patterns apart by their text.
    return { test: (text) => pattern.test(text), toString: () => String(native) };
  } catch {
    return native;
  }
}
