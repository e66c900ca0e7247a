/** `round`, `sum`, and CEL's math extension. */
import { UnsignedInt } from "@marcbachmann/cel-js/evaluator";
import { Exact } from "../../../contract/decimal.ts";
import { burn } from "../runtime/fuel.ts";
import { asDecimal, asList, asNumeric, asWhole, checkedInt, type Numeric, wrongType } from "../runtime/values.ts";
import type { CelFunction, Functions } from "./function.ts";

const MOST_PLACES = 20;
const STEPS_PER_DECIMAL = 3;
const BITS = 64;

function rounded([value, places = 0]: unknown[]): number {
  burn(STEPS_PER_DECIMAL);
  return asDecimal(value)
    .toNearest(`1e${-asWhole(places, -MOST_PLACES, MOST_PLACES)}`, Exact.ROUND_HALF_UP)
    .toNumber();
}

/** Always a double, so that `sum(list) / size(list)` keeps its fraction. */
const sum: CelFunction = {
  takes: [1, 1],
  gives: "number",
  example: [[]],
  run([list]) {
    burn(STEPS_PER_DECIMAL * asList(list).length);
    return asList(list)
      .reduce((total: InstanceType<typeof Exact>, item) => total.plus(asDecimal(item)), new Exact(0))
      .toNumber();
  },
};

function extreme(beats: (a: number | bigint, b: number | bigint) => boolean): CelFunction {
  return {
    takes: [1, Number.POSITIVE_INFINITY],
    gives: "number",
    run(args) {
      const numbers = args.length === 1 && Array.isArray(args[0]) ? args[0] : args;
      if (numbers.length === 0) throw new Error("needs at least one number");
      burn(numbers.length);
      const found = numbers.map(asNumeric).reduce((best, one) => (beats(one.valueOf(), best.valueOf()) ? one : best));
      // Whether the result divides as an int must not depend on which one wins.
      return numbers.some((one) => typeof one === "number") ? Number(found.valueOf()) : found;
    },
  };
}

function onDouble(apply: (number: number) => number | boolean, gives: "number" | "boolean" = "number"): CelFunction {
  return { takes: [1, 1], gives, example: [1], run: ([value]) => apply(Number(asNumeric(value).valueOf())) };
}

/** The result has the type of the argument. */
function keepingType(apply: (number: number) => number, whole: (number: bigint) => bigint): CelFunction {
  const run = ([value]: unknown[]): Numeric => {
    const number = asNumeric(value);
    if (typeof number === "number") return apply(number);
    return typeof number === "bigint" ? checkedInt(whole(number)) : new UnsignedInt(whole(number.value));
  };
  return { takes: [1, 1], gives: "number", example: [1], run };
}

function bitwise(count: number, apply: (a: bigint, b: bigint) => bigint): CelFunction {
  const run = (args: unknown[]): Numeric => {
    const [a = 0n, b = 0n] = args.map((arg) => {
      if (!asDecimal(arg).isInteger()) throw wrongType("a whole number", arg);
      return BigInt(asNumeric(arg).valueOf());
    });
    const bits = apply(a, b);
    return args[0] instanceof UnsignedInt ? new UnsignedInt(BigInt.asUintN(BITS, bits)) : BigInt.asIntN(BITS, bits);
  };
  return { takes: [count, count], gives: "number", run };
}

function shift(by: bigint): bigint {
  if (by < 0n) throw new Error("cannot shift by a negative number");
  return by > BITS ? BigInt(BITS) : by;
}

export const MATH: Functions = {
  round: { takes: [1, 2], gives: "number", example: [1, 2], run: rounded },
  sum,
  ".sum": sum,
  "math.round": { takes: [1, 1], gives: "number", example: [1], run: rounded },
  "math.greatest": extreme((a, b) => a > b),
  "math.least": extreme((a, b) => a < b),
  "math.ceil": onDouble(Math.ceil),
  "math.floor": onDouble(Math.floor),
  "math.trunc": onDouble(Math.trunc),
  "math.sqrt": onDouble(Math.sqrt),
  "math.isNaN": onDouble(Number.isNaN, "boolean"),
  "math.isFinite": onDouble(Number.isFinite, "boolean"),
  "math.isInf": onDouble((number) => Math.abs(number) === Number.POSITIVE_INFINITY, "boolean"),
  "math.abs": keepingType(Math.abs, (number) => (number < 0n ? -number : number)),
  "math.sign": keepingType(Math.sign, (number) => BigInt(Math.sign(Number(number)))),
  "math.bitAnd": bitwise(2, (a, b) => a & b),
  "math.bitOr": bitwise(2, (a, b) => a | b),
  "math.bitXor": bitwise(2, (a, b) => a ^ b),
  "math.bitNot": bitwise(1, (a) => ~a),
  "math.bitShiftLeft": bitwise(2, (a, by) => a << shift(by)),
  "math.bitShiftRight": bitwise(2, (a, by) => BigInt.asUintN(BITS, a) >> shift(by)),
};
