/** `+ - * / %`. Two ints behave as CEL says. Any other pair of numbers is computed in decimal. */
import { Duration, UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import type { Decimal } from "decimal.js";
import { msOf } from "../time/duration.ts";
import { burn, stepsOfText } from "./runtime/fuel.ts";
import { asDecimal, checkedInt, described, durationOf, isNumeric, nanosOf, timestampAt } from "./runtime/values.ts";

export type Operator = "+" | "-" | "*" | "/" | "%";

/** A result on its way to the next operator, with all its digits, so that `100.0 / 3 * 3` is 100. */
export class Interim {
  readonly decimal: Decimal;

  constructor(decimal: Decimal) {
    this.decimal = decimal;
  }
}

const OPERATORS: Record<
  Operator,
  { method: "plus" | "minus" | "times" | "div" | "mod"; steps: number; whole(a: bigint, b: bigint): bigint }
> = {
  "+": { method: "plus", steps: 2, whole: (a, b) => a + b },
  "-": { method: "minus", steps: 2, whole: (a, b) => a - b },
  "*": { method: "times", steps: 2, whole: (a, b) => a * b },
  "/": { method: "div", steps: 8, whole: (a, b) => a / b },
  "%": { method: "mod", steps: 8, whole: (a, b) => a % b },
};

export function isOperator(name: string): name is Operator {
  return Object.hasOwn(OPERATORS, name);
}

/** The double that is nearest to an interim result. A whole number that no double holds stays exact, as an int. */
export function settled(value: unknown): unknown {
  if (!(value instanceof Interim)) return value;
  const nearest = value.decimal.toNumber();
  const isLong = !Number.isSafeInteger(nearest) && value.decimal.isInteger() && Math.abs(nearest) < 2 ** 63;
  return isLong ? BigInt(value.decimal.toFixed()) : nearest;
}

export function calculate(operator: Operator, a: unknown, b: unknown): unknown {
  const result = onNumbers(operator, a, b) ?? onTimes(operator, a, b) ?? (operator === "+" ? joined(a, b) : undefined);
  if (result !== undefined) return result;
  const [left, right] = [settled(a), settled(b)];
  const mixesText = [left, right].some((side) => typeof side === "string") && [left, right].some(isNumeric);
  const advice = mixesText ? ". Convert one of them with double() or string()" : "";
  throw new Error(`cannot compute ${described(left)} ${operator} ${described(right)}${advice}`);
}

export function negated(value: unknown): unknown {
  if (typeof value === "number") return -value;
  if (typeof value === "bigint") return checkedInt(-value);
  if (value instanceof Interim) return new Interim(value.decimal.neg());
  if (value instanceof Duration) return durationOf(-nanosOf(value));
  throw new Error(`cannot negate ${described(value)}`);
}

function decimalOf(value: unknown): Decimal | undefined {
  if (value instanceof Interim) return value.decimal;
  return isNumeric(value) ? asDecimal(value) : undefined;
}

function onNumbers(operator: Operator, a: unknown, b: unknown): unknown {
  const { method, steps, whole } = OPERATORS[operator];
  if (!(isNumeric(a) || a instanceof Interim) || !(isNumeric(b) || b instanceof Interim)) return undefined;
  // A double would give Infinity or NaN, which a condition then quietly takes for true or false.
  const isZero = b instanceof Interim ? b.decimal.isZero() : Number(b.valueOf()) === 0;
  if (isZero && (operator === "/" || operator === "%")) throw new Error("division by zero");
  if (typeof a === "bigint" && typeof b === "bigint") return checkedInt(whole(a, b));
  if (a instanceof UnsignedInt && b instanceof UnsignedInt) return new UnsignedInt(whole(a.value, b.value));
  const [x, y] = [decimalOf(a), decimalOf(b)];
  if (!x || !y) return undefined;
  // A remainder takes the whole quotient, however many digits that has.
  burn(steps + (operator === "%" ? Math.max(0, x.e - y.e || 0) : 0));
  return new Interim(x[method](y));
}

function onTimes(operator: Operator, a: unknown, b: unknown): unknown {
  const sign = operator === "+" ? 1n : operator === "-" ? -1n : undefined;
  if (sign && b instanceof Duration) {
    if (a instanceof Duration) return durationOf(nanosOf(a) + sign * nanosOf(b));
    if (a instanceof Date) return timestampAt(a.getTime() + msOf(sign * nanosOf(b)));
  }
  if (operator === "-" && a instanceof Date && b instanceof Date)
    return durationOf(BigInt(a.getTime() - b.getTime()) * 1_000_000n);
  if (b instanceof Duration && !(a instanceof Duration) && (operator === "+" || operator === "*"))
    return onTimes(operator, b, a);
  if (!(a instanceof Duration)) return undefined;
  if (operator === "+" && b instanceof Date) return onTimes(operator, b, a);
  if (operator === "/" && b instanceof Duration)
    return onNumbers(operator, new Interim(asDecimal(nanosOf(a))), nanosOf(b));
  if (operator !== "*" && operator !== "/") return undefined;
  const scaled = onNumbers(operator, new Interim(asDecimal(nanosOf(a))), b);
  return scaled instanceof Interim ? durationOf(BigInt(scaled.decimal.clamp(-1e30, 1e30).toFixed(0))) : undefined;
}

function joined(a: unknown, b: unknown): unknown {
  if (Array.isArray(a) && Array.isArray(b)) {
    burn(a.length + b.length);
    return [...a, ...b];
  }
  burn(stepsOfText(a) + stepsOfText(b));
  if (typeof a === "string" && typeof b === "string") return a + b;
  if (!(a instanceof Uint8Array && b instanceof Uint8Array)) return undefined;
  const bytes = new Uint8Array(a.length + b.length);
  bytes.set(a);
  bytes.set(b, a.length);
  return bytes;
}
