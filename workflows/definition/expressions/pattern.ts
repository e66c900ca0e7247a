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
