/** A double holds about 16 digits. A number with more, such as a 19-digit id, is kept as text or refused. */
import { isSafeNumber } from "lossless-json";
import type { Json } from "./json.ts";
import type { Path, Problem } from "./problems.ts";

const LONG = /\d{14}/;
/** Strings and comments, in JSON or JSON5, are matched so that the digits inside them are passed over. */
const TOKEN =
  /"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^'\\]*(?:\\[\s\S][^'\\]*)*'|\/\/.*|\/\*[\s\S]*?\*\/|(?<![\w.+-])([+-]?\d{14,}(?:\.\d*)?)(?![\w.])/g;
/** JavaScript writes larger numbers with an exponent. They are quantities, and nobody's id. */
const LARGEST_IN_DIGITS = 1e21;

/**
 * How the pattern ends by which text may stand for an integer that is too long for a number. Shorter text may not, or
 * "500" would get past a `maximum` of 100.
 */
export const LONG_DIGITS = "[1-9][0-9]{15,19}$";

export const TOO_MANY_DIGITS = "has more digits than a number can hold";

/** Whether a number that is written with 14 digits or more before its point would be read as another. */
export function losesDigits(written: string): boolean {
  return /^[+-]?\d{14,}(?:\.\d*)?$/.test(written) && !isSafeNumber(written.replace(/^\+|\.$/g, ""));
}

/** For JSON that has been parsed once without fault: the same, with quotes around each number that `mustQuote`. */
export function withLongNumbersQuoted(json: string, mustQuote: (written: string) => boolean = losesDigits): string {
  if (!LONG.test(json)) return json;
  return json.replace(TOKEN, (token, number?: string) => (number && mustQuote(number) ? `"${number}"` : token));
}

/** `JSON.parse`, except that a number which would lose digits becomes text. */
export function readJson(text: string, parse: (text: string) => Json = JSON.parse): Json {
  const value = parse(text);
  const quoted = withLongNumbersQuoted(text);
  return quoted === text ? value : parse(quoted);
}

/** The numbers in a value that have been rounded before they came here, or may have been. */
export function inexactNumbers(value: Json, path: Path = []): Problem[] {
  if (typeof value === "number") {
    const isInexact = Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < LARGEST_IN_DIGITS;
    return isInexact ? [{ path, message: `${TOO_MANY_DIGITS}. Give it as text, in quotes` }] : [];
  }
  if (typeof value !== "object" || value === null) return [];
  const entries: [string | number, Json][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, part]) => (typeof part === "string" ? [] : inexactNumbers(part, [...path, key])));
}
