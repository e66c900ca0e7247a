/** What a condition cell of a decision table says, such as `<= 5000`, `north, east`, `[1..10)` or `-`. */
import { losesDigits, TOO_MANY_DIGITS } from "../../contract/exact-numbers.ts";
import type { Json } from "../../contract/json.ts";
import { isDate, parseInstant } from "../time/instant.ts";
import { DAY_MS } from "../time/zone.ts";

/** Numbers, or dates counted in days. An open side is infinite. */
export interface Interval {
  of: "number" | "date";
  low: number;
  high: number;
  hasLow: boolean;
  hasHigh: boolean;
}

/** One of the values that a cell lists. */
export interface Item {
  /** For comparing with text. It is undefined for a comparison or a range, which no text can match. */
  text: string | undefined;
  interval: Interval | undefined;
  isNull?: true;
}

/** Undefined stands for a cell that holds for any value. */
export type Cell = { items: Item[]; isNegated: boolean } | undefined;

const NUMBER = String.raw`-?\d+(?:\.\d+)?`;
const BOUND = String.raw`\d{4}-\d\d-\d\d|${NUMBER}`;
const COMPARISON = new RegExp(`^(<=|>=|<|>) ?(${BOUND})$`);
const RANGE = new RegExp(String.raw`^([[(\]]?) ?(${BOUND}) ?(\.\.|-|~|to) ?(${BOUND}) ?([\])[]?)$`);
const ITEM = /(?:"[^"]*"|[^,;、])+/g;
const SIGNS: Record<string, string> = { "≤": "<=", "≥": ">=", "≠": "!=", "=<": "<=", "=>": ">=", "“": '"', "”": '"' };
const LONGEST_CELL = 20_000;

/** Letter case, full-width letters and runs of spaces make no difference. */
export function folded(text: string): string {
  return text.normalize("NFKC").replace(/\s+/g, " ").trim().toLowerCase();
}

export function dayOf(date: string): number {
  return (parseInstant(date) ?? Number.NaN) / DAY_MS;
}

/** Throws an error whose message follows the cell's text in a sentence. */
export function parseCell(written: Json | undefined): Cell {
  if (written === undefined) return undefined;
  if (Array.isArray(written)) {
    if (written.length === 0) throw new Error('lists nothing. Write "-" for any value');
    return { items: written.map(exactItem), isNegated: false };
  }
  if (typeof written !== "string") return { items: [exactItem(written)], isNegated: false };
  if (written.length > LONGEST_CELL) throw new Error(`is longer than ${LONGEST_CELL} characters`);
  if (written.includes("{{")) throw new Error("holds an expression. Compute it under inputs");
  const text = folded(written.trim().replace(/,?\s*\n/g, ", "))
    .replace(/[≤≥≠“”]|=[<>]/g, (sign) => SIGNS[sign] ?? sign)
    .replace(/[−–—]/g, "-");
  if (["", "-", "*", "any"].includes(text)) return undefined;
  const [, inBrackets, after] = /^(?:not ?\((.*)\)|(?:!=|<>)(.*))$/.exec(text) ?? [];
  const list = inBrackets ?? after ?? text;
  if (/\d,\d/.test(list.replace(/"[^"]*"/g, "")))
    throw new Error("has a comma between digits. Write a number as 5000 or 12.5, and a list as 1, 2, 3");
  const items = (list.match(ITEM) ?? []).flatMap((item) => (item.trim() === "" ? [] : parseItem(item.trim())));
  if (items.length === 0) throw new Error('lists nothing. Write "-" for any value');
  requireNoBand(items);
  return { items, isNegated: list !== text };
}

/** A value of the definition's own list, which is never read as a comparison. */
function exactItem(value: Json): Item {
  if (value === null) return { text: undefined, interval: undefined, isNull: true };
  if (typeof value === "object") throw new Error("must be text, a number, true, false, or a list of those");
  if (typeof value === "number") return { text: String(value), interval: point("number", value) };
  return {
    text: folded(String(value)),
    interval: isDate(String(value)) ? point("date", dayOf(String(value))) : undefined,
  };
}

function parseItem(text: string): Item {
  const quoted = /^"([^"]*)"$/.exec(text)?.[1];
  if (quoted !== undefined) return { text: quoted.trim(), interval: undefined };
  if (text === "null") return exactItem(null);
  if (/^==? ?[^=]/.test(text)) return parseItem(text.replace(/^==? ?/, ""));
  if (/^not /.test(text))
    throw new Error(`is unclear. Write not(${text.slice(4)}), or put it in double quotes if it is a value`);
  // A number with a leading zero or many digits is a code, and is compared as text.
  if (/^0\d+$/.test(text) || losesDigits(text)) return { text, interval: undefined };
  if (new RegExp(`^(?:${BOUND})$`).test(text)) return { text, interval: point(...boundOf(text)) };
  const [, open = "", low, sign, high = "", close = ""] = RANGE.exec(text) ?? [];
  if (low !== undefined) {
    const interval = both(
      side(open === "" || open === "[" ? ">=" : ">", low),
      side(close === "" || close === "]" ? "<=" : "<", high),
    );
    // `100-200` may be a cost centre as well as a range.
    if (sign === "-" && open + close === "") return { text, interval: isEmpty(interval) ? undefined : interval };
    return ordered(interval);
  }
  const sides = text.replace(/^([\d.]+) ?\+$/, ">= $1").split(/ ?(?:\band\b|&&?) ?| (?=[<>])/);
  const [first, second, ...more] = sides.map((one) => COMPARISON.exec(one));
  if (first && second !== null && more.length === 0) {
    const interval = side(first[1] ?? "", first[2] ?? "");
    return ordered(second ? both(interval, side(second[1] ?? "", second[2] ?? "")) : interval);
  }
  if (/[<>]|\d ?\.\.|^(?:up to|over|under|above|below|(?:more|less) than|at (?:least|most)) \d+$/.test(text))
    throw new Error("is no comparison that can be read. Write it as <= 5000, > 100 and <= 200, 1..10 or < 2030-01-31");
  return { text, interval: undefined };
}

function boundOf(text: string): [Interval["of"], number] {
  if (/^\d{4}-/.test(text)) {
    if (!isDate(text)) throw new Error(`has the date ${text}, which does not exist`);
    return ["date", dayOf(text)];
  }
  if (/^-?[1-9]\d{0,2}\.\d00$/.test(text))
    throw new Error(`could mean ${Number(text)} or ${text.replace(".", "")}. Write one of those`);
  if (losesDigits(text)) throw new Error(TOO_MANY_DIGITS);
  return ["number", Number(text)];
}

function point(of: Interval["of"], value: number): Interval {
  return { of, low: value, high: value, hasLow: true, hasHigh: true };
}

function side(operator: string, bound: string): Interval {
  const interval = point(...boundOf(bound));
  return operator.startsWith("<")
    ? { ...interval, low: Number.NEGATIVE_INFINITY, hasHigh: operator === "<=" }
    : { ...interval, high: Number.POSITIVE_INFINITY, hasLow: operator === ">=" };
}

function both(a: Interval, b: Interval): Interval {
  if (a.of !== b.of) throw new Error("mixes a number with a date");
  const [lower, upper] = [a.low >= b.low ? a : b, a.high <= b.high ? a : b];
  return { of: a.of, low: lower.low, hasLow: lower.hasLow, high: upper.high, hasHigh: upper.hasHigh };
}

function isEmpty({ low, high, hasLow, hasHigh }: Interval): boolean {
  return low > high || (low === high && !(hasLow && hasHigh));
}

function ordered(interval: Interval): Item {
  if (isEmpty(interval)) throw new Error("holds for no value");
  return { text: undefined, interval };
}

/** A comma means "or", so `> 100, <= 200` would hold for every number. */
function requireNoBand(items: Item[]): void {
  const above = items.find(({ interval }) => interval?.high === Number.POSITIVE_INFINITY)?.interval;
  const below = items.find(({ interval }) => interval?.low === Number.NEGATIVE_INFINITY)?.interval;
  if (above && below && above.low < below.high)
    throw new Error('holds for every value, since a comma means "or". Join the two with "and"');
}

export function contains({ low, high, hasLow, hasHigh }: Interval, value: number): boolean {
  return (value > low || (hasLow && value === low)) && (value < high || (hasHigh && value === high));
}
