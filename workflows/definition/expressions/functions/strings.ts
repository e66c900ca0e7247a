/** CEL's string extension. Positions count characters, as `size` does, so an emoji is one. */
import { estimateTokens } from "../../../contract/tokens.ts";
import { burn, stepsOfText } from "../runtime/fuel.ts";
import { asList, asString, asWhole } from "../runtime/values.ts";
import type { Functions } from "./function.ts";
import { printf } from "./printf.ts";

const COMPARISONS_PER_STEP = 4096;
const ESCAPES: Record<string, string> = {
  "\x07": "a",
  "\b": "b",
  "\f": "f",
  "\n": "n",
  "\r": "r",
  "\t": "t",
  "\v": "v",
  "\\": "\\",
  '"': '"',
};

/** Indexed by character. Most text has no character of two code units, and serves as it is. */
function charactersOf(value: unknown): string | string[] {
  const text = asString(value);
  if (!/[\ud800-\udfff]/.test(text)) return text;
  burn(text.length / 2);
  return [...text];
}

function cut(characters: string | string[], from: number, to?: number): string {
  const part = characters.slice(from, to);
  return typeof part === "string" ? part : part.join("");
}

function searched(text: string, sought: unknown): string {
  burn((text.length * asString(sought).length) / COMPARISONS_PER_STEP);
  return asString(sought);
}

function position(method: "indexOf" | "lastIndexOf", [subject, sought, from]: unknown[]): bigint {
  const text = asString(subject);
  const characters = charactersOf(text);
  const start = from === undefined ? undefined : cut(characters, 0, asWhole(from, 0, characters.length)).length;
  const found = text[method](searched(text, sought), start);
  return BigInt(found < 0 ? -1 : charactersOf(text.slice(0, found)).length);
}

function pieces(text: string, separator: unknown): string[] {
  const between = searched(text, separator);
  burn(text.length / (1 + between.length));
  return between === "" ? [...text] : text.split(between);
}

/** A negative limit is none. */
function limitOf(limit: unknown): number {
  const most = limit === undefined ? -1 : asWhole(limit, -Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
  return most < 0 ? Number.POSITIVE_INFINITY : most;
}

export const STRINGS: Functions = {
  ".charAt": {
    takes: [2, 2],
    gives: "text",
    run([text, at]) {
      const characters = charactersOf(text);
      return characters[asWhole(at, 0, characters.length)] ?? "";
    },
  },
  ".indexOf": { takes: [2, 3], gives: "number", run: (args) => position("indexOf", args) },
  ".lastIndexOf": { takes: [2, 3], gives: "number", run: (args) => position("lastIndexOf", args) },
  ".substring": {
    takes: [2, 3],
    gives: "text",
    run([text, from, to]) {
      const characters = charactersOf(text);
      const start = asWhole(from, 0, characters.length);
      return cut(characters, start, to === undefined ? undefined : asWhole(to, start, characters.length));
    },
  },
  ".split": {
    takes: [2, 3],
    gives: "list",
    run([text, separator, limit]) {
      const [parts, most] = [pieces(asString(text), separator), limitOf(limit)];
      if (most === 0) return [];
      return parts.length <= most
        ? parts
        : [...parts.slice(0, most - 1), parts.slice(most - 1).join(asString(separator))];
    },
  },
  ".replace": {
    takes: [3, 4],
    gives: "text",
    run([text, old, replacement, limit]) {
      const found = pieces(asString(text), old);
      const parts = old === "" ? ["", ...found, ""] : found;
      const count = Math.min(limitOf(limit), parts.length - 1);
      burn(count * stepsOfText(replacement));
      const changed = parts.slice(0, count + 1).join(asString(replacement));
      return [changed, ...parts.slice(count + 1)].join(asString(old));
    },
  },
  ".format": { takes: [2, 2], gives: "text", run: ([text, values]) => printf(asString(text), asList(values)) },
  "strings.quote": {
    takes: [1, 1],
    gives: "text",
    run: ([text]) =>
      `"${pieces(asString(text), "").reduce((all, one) => all + (ESCAPES[one] ? `\\${ESCAPES[one]}` : one), "")}"`,
  },
  tokens: { takes: [1, 1], gives: "number", run: ([text]) => BigInt(estimateTokens(asString(text))) },
};
