/** `int`, `double` and `string`. Text becomes a number only if it is plainly one. */
import { Duration } from "@marcbachmann/cel-js/evaluator";
import { checkedInt, durationText, isNumeric, wrongType } from "../runtime/values.ts";
import type { Functions } from "./function.ts";

const DOUBLE = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

export const CONVERSIONS: Functions = {
  int: {
    takes: [1, 1],
    gives: "number",
    run([value]) {
      if (value instanceof Date) return BigInt(Math.floor(value.getTime() / 1000));
      if (typeof value === "number" && Number.isFinite(value)) return checkedInt(BigInt(Math.trunc(value)));
      if (isNumeric(value) && typeof value !== "number") return checkedInt(value.valueOf());
      if (typeof value === "string" && /^[+-]?\d{1,20}$/.test(value)) return checkedInt(BigInt(value));
      throw wrongType("a number, a timestamp, or text that is a whole number", value);
    },
  },
  double: {
    takes: [1, 1],
    gives: "number",
    run([value]) {
      if (isNumeric(value)) return Number(value.valueOf());
      if (typeof value === "string" && DOUBLE.test(value) && Number.isFinite(Number(value))) return Number(value);
      throw wrongType('a number, or text such as "1234.5"', value);
    },
  },
  string: {
    takes: [1, 1],
    gives: "text",
    run([value]) {
      if (value instanceof Date) return value.toISOString();
      if (value instanceof Duration) return durationText(value);
      if (value instanceof Uint8Array) return new TextDecoder("utf-8", { fatal: true }).decode(value);
      if (typeof value === "string" || typeof value === "boolean" || isNumeric(value)) return String(value);
      throw wrongType("a number, a boolean, a timestamp, a duration or bytes", value);
    },
  },
};
