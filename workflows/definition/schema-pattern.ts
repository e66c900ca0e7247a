/** A JSON Schema's `pattern`, which is JavaScript's, run so that no text can stall the process. */
import { createContext, Script } from "node:vm";
import { patternOf } from "./expressions/pattern.ts";

export interface Matcher {
  test(text: string): boolean;
}

/** RE2's `\s` is ASCII only. */
const SPACES = String.raw`\t-\r\p{Zs}\x{2028}\x{2029}\x{feff}`;
const ESCAPE_OR_CLASS = /\\[\s\S]|\[(?:\\[\s\S]|[^\\\]])*\]|\./g;
const IN_JAVASCRIPT: Record<string, string> = {
  "\\s": `[${SPACES}]`,
  "\\S": `[^${SPACES}]`,
  ".": String.raw`[^\n\r\x{2028}\x{2029}]`,
};

const TIME_LIMIT_MS = 500;

function translated(piece: string): string {
  if (!piece.startsWith("[")) return IN_JAVASCRIPT[piece] ?? piece;
  if (piece === "[\\s\\S]") return piece;
  if (/^\[\^?\]|\\S|\[:/.test(piece)) throw new Error("RE2 would read this class otherwise");
  return piece.replace(/\\[\s\S]/g, (escaped) => (escaped === "\\s" ? SPACES : escaped));
}

/** The pattern with its escapes and classes blanked out, so that each bracket or bar that is left has its meaning. */
function structureOf(source: string): string {
  return source.replace(ESCAPE_OR_CLASS, (piece) => "_".repeat(piece.length));
}

/** Where the first group closes, and whether a `|` stands outside all groups. */
function outlineOf(source: string): { firstClose: number; hasAlternatives: boolean } {
  const outline = { firstClose: -1, hasAlternatives: false };
  let depth = 0;
  for (const { 0: mark, index } of structureOf(source).matchAll(/[()|]/g)) {
    if (mark === "(") depth++;
    else if (mark === "|") outline.hasAlternatives ||= depth === 0;
    else if (--depth === 0 && outline.firstClose < 0) outline.firstClose = index;
  }
  return outline;
}

/** RE2 has no look-ahead. One at the very start, as in `^(?!\.)…`, is a second pattern for the same text. */
function onRe2(source: string): Matcher {
  const { firstClose, hasAlternatives } = outlineOf(source);
  if (hasAlternatives || !/^\^\(\?[=!]/.test(source)) return patternOf(source.replace(ESCAPE_OR_CLASS, translated));
  const ahead = onRe2(`^(?:${source.slice("^(?=".length, firstClose)})`);
  const rest = onRe2(`^${source.slice(firstClose + 1)}`);
  return { test: (text) => ahead.test(text) === source.startsWith("^(?=") && rest.test(text) };
}

/** It runs in linear time, or is undefined for a pattern with what RE2 lacks, such as a back-reference. */
export function linearMatcher(source: string): Matcher | undefined {
  try {
    return onRe2(source);
  } catch {
    return undefined;
  }
}

const call = new Script("work()");
let context: { work?: () => unknown } | undefined;

/** For work that runs JavaScript's own patterns, which may backtrack without end. Undefined if it was stopped. */
export function withinTimeLimit<T>(work: () => T): T | undefined {
  context ??= createContext({});
  context.work = work;
  try {
    return call.runInContext(context, { timeout: TIME_LIMIT_MS });
  } catch (error) {
    if ((error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  } finally {
    delete context.work;
  }
}
