/** The values of a running expression, and checks on those that a function is given. */
import { Optional } from "@marcbachmann/cel-js";
import { Duration, UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import type { Decimal } from "decimal.js";
import { Exact } from "../../../contract/decimal.ts";
import { excerpt } from "../../../contract/text.ts";

/** A double that came from JSON or was written with a point, an int, or a uint. */
export type Numeric = number | bigint | UnsignedInt;

const NANOS_PER_SECOND = 1_000_000_000n;
const LONGEST_SECONDS = 315_576_000_000n;
const YEARS_1_TO_9999 = { first: -62_135_596_800_000, last: 253_402_300_799_999 };

/** JSON's keys are text, so the id 4100 finds the key "4100". */
export class JsonMap extends Map<unknown, unknown> {
  override get(key: unknown): unknown {
    return super.get(isNumeric(key) ? String(key) : key);
  }

  override has(key: unknown): boolean {
    return super.has(isNumeric(key) ? String(key) : key);
  }
}
// The library tells a value's type by its constructor.
JsonMap.prototype.constructor = Map;

export function isNumeric(value: unknown): value is Numeric {
  return typeof value === "number" || typeof value === "bigint" || value instanceof UnsignedInt;
}

/** For messages: `the text "12"`, `a list`. */
export function described(value: unknown): string {
  if (typeof value === "string") return `the text ${JSON.stringify(excerpt(value, 40))}`;
  if (isNumeric(value)) return `the number ${value}`;
  if (value === null || typeof value === "boolean") return String(value);
  if (Array.isArray(value)) return "a list";
  if (value instanceof Date) return "a timestamp";
  if (value instanceof Duration) return "a duration";
  if (value instanceof Optional) return "an optional value";
  return value instanceof Uint8Array ? "bytes" : "a map";
}

export function wrongType(wanted: string, value: unknown): Error {
  return new Error(`needs ${wanted}, and got ${described(value)}`);
}

export function asString(value: unknown): string {
  if (typeof value !== "string") throw wrongType("text", value);
  return value;
}

export function asList(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw wrongType("a list", value);
  return value;
}

export function asNumeric(value: unknown): Numeric {
  if (!isNumeric(value)) throw wrongType("a number", value);
  return value;
}

export function asDecimal(value: unknown): Decimal {
  const number = asNumeric(value);
  return new Exact(typeof number === "number" ? number : String(number));
}

/** A whole double passes, since every number that comes from JSON is a double. */
export function asWhole(value: unknown, least: number, most: number): number {
  const number = Number(asNumeric(value).valueOf());
  if (!Number.isInteger(number) || number < least || number > most)
    throw wrongType(`a whole number from ${least} to ${most}`, value);
  return number;
}

/** The library makes a plain object of a map literal, and the scope's maps are `Map`s. */
export function entriesOf(value: unknown): [unknown, unknown][] | undefined {
  if (value instanceof Map) return [...value];
  const isPlain = typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
  return isPlain ? Object.entries(value) : undefined;
}

export function checkedInt(value: bigint): bigint {
  if (BigInt.asIntN(64, value) !== value) throw new Error("integer overflow");
  return value;
}

export function timestampAt(ms: number): Date {
  if (!(ms >= YEARS_1_TO_9999.first && ms <= YEARS_1_TO_9999.last))
    throw new Error("a timestamp must lie in the years 1 to 9999");
  return new Date(ms);
}

/** The library gets the signs of negative durations wrong, so all are made here and taken apart by `nanosOf`. */
export function durationOf(nanos: bigint): Duration {
  const seconds = nanos / NANOS_PER_SECOND;
  if (seconds > LONGEST_SECONDS || seconds < -LONGEST_SECONDS)
    throw new Error("a duration may be 10,000 years at most");
  return new Duration(seconds, Number(nanos % NANOS_PER_SECOND));
}

export function nanosOf(duration: Duration): bigint {
  return duration.seconds * NANOS_PER_SECOND + BigInt(duration.nanos);
}

/** Such as `-1.5s`. */
export function durationText(duration: Duration): string {
  return `${asDecimal(nanosOf(duration)).div(String(NANOS_PER_SECOND)).toFixed()}s`;
}
